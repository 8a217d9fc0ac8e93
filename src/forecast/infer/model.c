#include "forecast/infer/model.h"

#include "base/rank.h"
#include "base/sort.h"

#define YIELD_WORK (30 * MICROSECOND)
#define SIZEABLE_RUN (500 * MICROSECOND)

// Writes one request's steps, following how much of its own CPU time is behind it.
struct writer {
    step_list *steps;
    int64_t done;
    enum locking locking;
    struct interval parts[MOST_LOCK_PARTS]; // of its CPU time, that hold the lock
    size_t part_count;
    bool locked;
};

static void write_step(struct writer *writer, enum step_kind kind, uint32_t lane, int64_t length)
{
    ARRAY_PUSH(*writer->steps, (struct step){length, lane, kind});
}

static void set_locked(struct writer *writer, bool locked)
{
    if (writer->locked != locked) {
        write_step(writer, locked ? STEP_ACQUIRE : STEP_RELEASE, LANE_LOCK, 0);
        writer->locked = locked;
    }
}

static void write_until(struct writer *writer, int64_t until, bool locked)
{
    if (until > writer->done) {
        set_locked(writer, locked);
        write_step(writer, STEP_RUN, LANE_SERVING, until - writer->done);
        writer->done = until;
    }
}

// Cuts the run where the lock is taken and given up.
static void write_run(struct writer *writer, int64_t length)
{
    int64_t end = writer->done + length;
    if (writer->locking >= LOCKING_HALF && length >= SIZEABLE_RUN) {
        write_until(writer, writer->done + (writer->locking == LOCKING_HALF ? length / 2 : 0),
                    false);
        write_until(writer, end, true);
    }
    for (size_t index = 0; index < writer->part_count; index++) {
        struct interval part = writer->parts[index];
        struct interval inside = {MAXIMUM(part.start, writer->done), MINIMUM(part.end, end)};
        // The parts are averages, so a sliver of one may spill over a wait that it really ends at.
        bool holds_on = writer->locked && inside.start == writer->done;
        if (inside.end > inside.start &&
            (holds_on || 4 * (inside.end - inside.start) >= part.end - part.start)) {
            write_until(writer, inside.start, false);
            write_until(writer, inside.end, true);
        }
    }
    write_until(writer, end, false);
}

static void write_request(struct model *model, const struct visit *visit)
{
    const struct study *study = model->study;
    const struct discipline *discipline = &model->discipline;
    const struct endpoint_study *endpoint = &study->endpoints[visit->request.endpoint];
    struct writer writer = {.steps = &model->program.steps, .locking = discipline->locking};
    writer.part_count = discipline->locking != LOCKING_NONE ? endpoint->lock_part_count : 0;
    for (size_t index = 0; index < writer.part_count; index++) {
        writer.parts[index].start = endpoint->lock_parts[index].start * visit->cpu / THOUSANDTHS;
        writer.parts[index].end = endpoint->lock_parts[index].end * visit->cpu / THOUSANDTHS;
    }
    if (study->front_cpu > 0) {
        write_step(&writer, STEP_RUN, LANE_FRONT, study->front_cpu);
    }
    if (study->pool > 0) {
        write_step(&writer, STEP_ACQUIRE, LANE_POOL, 0);
    }

    int yields = discipline->yields[visit->request.endpoint];
    int64_t yield_work = MINIMUM(YIELD_WORK, visit->cpu / (yields + 1));
    int64_t set_aside = yields * yield_work;
    for (uint32_t index = 0; index < visit->step_count; index++) {
        struct step step = study->shapes.items[visit->first_step + index];
        if (step.kind == STEP_RUN) {
            int64_t taken = MINIMUM(set_aside, step.length);
            set_aside -= taken;
            write_run(&writer, step.length - taken);
            continue;
        }
        if (step.kind != STEP_SPAWN && discipline->locking != LOCKING_ACROSS_WAITS) {
            set_locked(&writer, false);
        }
        ARRAY_PUSH(*writer.steps, step);
    }
    set_locked(&writer, false);
    for (int yield = 0; yield < yields; yield++) {
        write_step(&writer, STEP_WAIT, LANE_FREE, 0);
        write_step(&writer, STEP_RUN, LANE_SERVING, yield_work);
    }
    if (study->pool > 0) {
        write_step(&writer, STEP_RELEASE, LANE_POOL, 0);
    }
}

// Go and .NET run tasks on a thread for each CPU. Of any other, only the recording can say so.
static bool handlers_follow_cpus(const struct model *model)
{
    const struct study *study = model->study;
    enum runtime_kind kind = study->sighting.kind;
    int places = model->discipline.places;
    return kind == RUNTIME_GO || (kind == RUNTIME_DOTNET && !study->dedicated) ||
           (kind != RUNTIME_NODE && places > 1 && places == study->activity->cpus);
}

static void set_lanes(struct model *model)
{
    const struct study *study = model->study;
    int places = model->discipline.places;
    const int *threads = study->sighting.threads;
    const struct lane lanes[LANE_COUNT] = {
        [LANE_SERVING] = {.serves = true,
                          .places = places,
                          .turn = model->discipline.turn,
                          .order = model->discipline.order,
                          .pausable = true,
                          .sizing = handlers_follow_cpus(model) ? SIZING_HANDLERS : SIZING_FIXED},
        [LANE_POOL] = {.places = model->discipline.loops ? 0 : study->pool},
        [LANE_FRONT] = {.places = study->role_counts[ROLE_FRONT], .pausable = true},
        [LANE_HELPER] = {.places = study->helper_places, .pausable = true},
        [LANE_LOCK] = {.places = 1},
        [LANE_PAUSE] = {.places = 1, .stops_world = true},
        [LANE_COLLECTOR] = {.places = MAXIMUM(threads[DUTY_GC], 1), .sizing = SIZING_COLLECTOR},
        [LANE_MARKING] = {.places = threads[DUTY_BACKGROUND_GC], .sizing = SIZING_MARKING},
    };
    for (size_t lane = 0; lane < study->lane_count; lane++) {
        ARRAY_PUSH(model->program.lanes,
                   lane < LANE_COUNT ? lanes[lane] : (struct lane){.places = 1});
    }
    for (size_t thread = 0; model->discipline.loops && thread < study->activity->track_count;
         thread++) {
        if (study->roles[thread] == ROLE_SERVING) {
            model->loop_lanes[thread] = (uint32_t)model->program.lanes.count;
            ARRAY_PUSH(model->program.lanes, (struct lane){.places = 1,
                                                           .order = model->discipline.order,
                                                           .serves = true,
                                                           .pausable = true});
        }
    }
}

// Moves the steps from `first` on into the lane of the request's own event loop.
static void pin_request(struct model *model, const struct visit *visit, size_t first)
{
    uint32_t lane = visit->thread == NO_ID ? 0 : model->loop_lanes[visit->thread];
    for (size_t index = first; lane != 0 && index < model->program.steps.count; index++) {
        struct step *step = &model->program.steps.items[index];
        step->lane = step->kind == STEP_RUN && step->lane == LANE_SERVING ? lane : step->lane;
    }
}

void model_build(struct model *model, const struct study *study,
                 const struct discipline *discipline)
{
    *model = (struct model){
        .study = study,
        .discipline = *discipline,
        .loop_lanes = NEW(uint32_t, study->activity->track_count),
        .first_steps = NEW(uint32_t, study->visits.count + 1),
    };
    set_lanes(model);
    // The study's own steps come first, so that chores find theirs at the same places.
    ARRAY_RESERVE(model->program.steps, 2 * study->shapes.count + 3 * study->visits.count);
    ARRAY_APPEND(model->program.steps, study->shapes.items, study->shapes.count);
    for (size_t index = 0; index < study->visits.count; index++) {
        model->first_steps[index] = (uint32_t)model->program.steps.count;
        write_request(model, &study->visits.items[index]);
        pin_request(model, &study->visits.items[index], model->first_steps[index]);
    }
    model->first_steps[study->visits.count] = (uint32_t)model->program.steps.count;
}

void model_free(struct model *model)
{
    ARRAY_FREE(model->program.lanes);
    ARRAY_FREE(model->program.steps);
    free(model->loop_lanes);
    free(model->first_steps);
}

struct place {
    int64_t time;
    uint32_t index;
};

static struct job entry_job(const struct model *model, const struct entry *entry)
{
    return (struct job){
        .arrival = entry->arrival,
        .first_step = model->first_steps[entry->visit],
        .step_count = model->first_steps[entry->visit + 1] - model->first_steps[entry->visit],
        .endpoint = model->study->visits.items[entry->visit].request.endpoint,
        .request = entry->stand_in ? NO_ID : entry->visit,
    };
}

// A chore that requests set off moves with the last request to start before it.
static struct job chore_job(const struct chore *chore, const entry_list *entries,
                            const uint32_t *entry_jobs)
{
    struct job job = {
        .arrival = chore->time,
        .first_step = chore->first_step,
        .step_count = chore->step_count,
        .warm_up = chore->warm_up,
        .endpoint = NO_ID,
        .request = NO_ID,
    };
    size_t rank = chore->follows_load ? ARRAY_RANK(*entries, start, chore->time) : 0;
    if (rank > 0 && chore->time - entries->items[rank - 1].start < SECOND) {
        job.release = RELEASE_AFTER_START;
        job.trigger = entry_jobs[rank - 1];
        job.delay = chore->time - entries->items[rank - 1].start;
    }
    return job;
}

struct workload model_workload(const struct model *model, const entry_list *entries)
{
    const struct study *study = model->study;
    struct workload workload = {.program = &model->program, .length = study->activity->length};
    ARRAY(struct place) places = {0};
    for (uint32_t index = 0; index < entries->count; index++) {
        ARRAY_PUSH(places, (struct place){entries->items[index].arrival, index});
    }
    ARRAY_SORT_BY_TIME(places);

    // A request arrives before it starts, and so before any chore that it sets off.
    uint32_t *entry_jobs = NEW(uint32_t, entries->count);
    ARRAY_RESERVE(workload.jobs, entries->count + study->chores.count);
    size_t next = 0;
    for (size_t chore = 0; chore <= study->chores.count; chore++) {
        int64_t until = chore < study->chores.count ? study->chores.items[chore].time : INT64_MAX;
        for (; next < places.count && places.items[next].time <= until; next++) {
            entry_jobs[places.items[next].index] = (uint32_t)workload.jobs.count;
            ARRAY_PUSH(workload.jobs, entry_job(model, &entries->items[places.items[next].index]));
        }
        if (chore < study->chores.count) {
            ARRAY_PUSH(workload.jobs, chore_job(&study->chores.items[chore], entries, entry_jobs));
        }
    }
    free(entry_jobs);
    ARRAY_FREE(places);
    return workload;
}

struct limit model_recorded_limit(const struct study *study)
{
    int cpus = study->activity->cpus;
    return (struct limit){.cpus = cpus,
                          .host_cpus = cpus,
                          .quota = study->quota,
                          .prompt_slices = study->prompt_slices,
                          .phase = study->phase};
}
