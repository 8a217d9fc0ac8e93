// Tries each way in which the handlers might share their threads, replays it at the recorded size,
// and keeps the one that gives the requests the latencies that they really had.
#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "base/rank.h"
#include "forecast/infer/model.h"

#define INTERPRETER_TURN (5 * MILLISECOND) // CPython's switch interval
#define SCHEDULER_TURN (15 * MILLISECOND)  // Go's: 10 ms, and a monitor that looks every 10 ms
#define TUNED_ENDPOINTS 4
#define MOST_HIDDEN_WAITS 3
// Trials come likeliest first. A later one must fit better by this share, or by the wider one
// where chance could easily favour it.
#define LEAD 0.03
#define WIDE_LEAD 0.15

struct trial {
    struct discipline discipline;
    double lead;
    double misfit;
};

struct contest {
    const struct study *study;
    entry_list entries;
    ARRAY(struct trial) trials;
    struct trial best;
    int workers;
};

static double log_ratio(int64_t a, int64_t b)
{
    return fabs(log((double)(a + MILLISECOND) / (double)(b + MILLISECOND)));
}

// The distance between two sets of times, both request by request and rank by rank.
static double distance(integer_list *replayed, integer_list *recorded)
{
    double sum = 0;
    for (size_t index = 0; index < replayed->count; index++) {
        sum += 0.5 * log_ratio(replayed->items[index], recorded->items[index]);
    }
    rank_sort(replayed->items, replayed->count);
    rank_sort(recorded->items, recorded->count);
    for (size_t index = 0; index < replayed->count; index++) {
        sum += log_ratio(replayed->items[index], recorded->items[index]);
    }
    ARRAY_FREE(*replayed);
    ARRAY_FREE(*recorded);
    return sum;
}

static double measure_misfit(const struct study *study, const struct workload *workload,
                             const struct outcome *outcomes)
{
    struct pair {
        integer_list replayed;
        integer_list recorded;
    } *pairs = NEW(struct pair, study->endpoint_count);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        if (job->request != NO_ID) {
            const struct request *request = &study->visits.items[job->request].request;
            int64_t latency = outcomes[index].finished - outcomes[index].released + study->overhead;
            ARRAY_PUSH(pairs[job->endpoint].replayed, latency);
            ARRAY_PUSH(pairs[job->endpoint].recorded, request->done - request->arrival);
        }
    }
    double sum = 0;
    for (size_t endpoint = 0; endpoint < study->endpoint_count; endpoint++) {
        sum += distance(&pairs[endpoint].replayed, &pairs[endpoint].recorded);
    }
    free(pairs);
    return sum / (double)study->visits.count;
}

static void run_trial(void *context, size_t index)
{
    const struct contest *contest = context;
    struct trial *trial = &contest->trials.items[index];
    if (progress_is_cancelled(contest->study->progress)) {
        return;
    }
    struct model model;
    model_build(&model, contest->study, &trial->discipline);
    struct workload workload = model_workload(&model, &contest->entries);
    struct replay_settings settings = {.limit = model_recorded_limit(contest->study),
                                       .work_scale = 1,
                                       .progress = contest->study->progress};
    struct replay replay = replay_run(&workload, &settings);
    trial->misfit = measure_misfit(contest->study, &workload, replay.outcomes);
    free(replay.outcomes);
    ARRAY_FREE(workload.jobs);
    model_free(&model);
}

static void enter(struct contest *contest, struct discipline discipline, double lead)
{
    ARRAY_PUSH(contest->trials, (struct trial){.discipline = discipline, .lead = lead});
}

static void run_round(struct contest *contest)
{
    parallel_run(contest->workers, contest->trials.count, run_trial, contest);
    ARRAY_EACH (trial, contest->trials) {
        if (trial->misfit < (1 - trial->lead) * contest->best.misfit) {
            contest->best = *trial;
        }
    }
    contest->trials.count = 0;
}

static void enter_dedicated(struct contest *contest)
{
    const struct study *study = contest->study;
    enter(contest, (struct discipline){0}, 0);
    if (study->pool > 1 && study->pool <= 2 * study->activity->cpus) {
        enter(contest, (struct discipline){.loops = true}, WIDE_LEAD);
    }
    if (study->locks) {
        enter(contest, (struct discipline){.locking = LOCKING_WORK}, 0);
        enter(contest, (struct discipline){.locking = LOCKING_ACROSS_WAITS}, WIDE_LEAD);
    } else if (!study->activity->scheduler) {
        enter(contest, (struct discipline){.locking = LOCKING_HALF}, WIDE_LEAD);
        enter(contest, (struct discipline){.locking = LOCKING_ALL}, WIDE_LEAD);
    } else {
        return;
    }
    struct discipline interpreter = {.places = 1, .turn = INTERPRETER_TURN};
    enter(contest, interpreter, LEAD);
    // It lets go of its lock to send the answer, which shows only when another thread wants it.
    memset(interpreter.yields, 1, sizeof interpreter.yields);
    enter(contest, interpreter, LEAD);
    enter(contest, (struct discipline){.places = 1}, WIDE_LEAD);
}

// The runtime whose own scheduler runs the handlers. It may be only a neighbour in the cgroup.
static enum runtime_kind scheduling_runtime(const struct study *study)
{
    const struct sighting *sighting = &study->sighting;
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        bool is_its_own = study->timeline->threads.items[thread].pid == sighting->pid &&
                          (sighting->kind == RUNTIME_GO || sighting->duties[thread] == DUTY_WORKER);
        if (study->roles[thread] == ROLE_SERVING && !is_its_own) {
            return RUNTIME_UNKNOWN;
        }
    }
    return sighting->kind;
}

// With cores to spare, little queues and all orders fit much alike, so what is known of the runtime
// comes first. Returns whether anything is.
static bool enter_known(struct contest *contest)
{
    const struct study *study = contest->study;
    struct discipline known = {.places = study->parallelism};
    switch (scheduling_runtime(study)) {
    case RUNTIME_GO:
        known.turn = SCHEDULER_TURN;
        known.order = ORDER_TIMERS_FIRST;
        enter(contest, known, 0);
        return true;
    case RUNTIME_DOTNET:
        // Its pool never interrupts a task. Of timers that are due together, all but one queue.
        for (int spare = 0; spare <= MOST_SPARE_WORKERS; spare++, known.places++) {
            if (spare == 0 || known.places <= study->role_counts[ROLE_SERVING]) {
                enter(contest, known, 0);
            }
        }
        return true;
    default:
        return false;
    }
}

static void enter_shared(struct contest *contest)
{
    const struct study *study = contest->study;
    int places = study->parallelism;
    bool is_known = enter_known(contest);
    // Stand-ins queue less than the requests that they stand for, which flatters slow disciplines.
    double lead = is_known || study_is_sparse(study) ? WIDE_LEAD : LEAD;
    bool several = study->role_counts[ROLE_SERVING] > 1;
    if (several && study->pinned) {
        enter(contest, (struct discipline){.places = places, .loops = true, .order = ORDER_ROUNDS},
              is_known ? WIDE_LEAD : 0);
    }
    if (several) {
        enter(contest,
              (struct discipline){
                  .places = places, .turn = SCHEDULER_TURN, .order = ORDER_TIMERS_FIRST},
              lead);
    }
    enter(contest, (struct discipline){.places = places, .order = ORDER_ROUNDS}, lead);
    enter(contest, (struct discipline){.places = places}, lead);
    if (several) {
        enter(contest, (struct discipline){.places = places, .turn = INTERPRETER_TURN}, WIDE_LEAD);
        enter(contest, (struct discipline){0}, lead);
    }
}

// Samples can't tell one long wait from several short ones, after each of which a request queues
// again. More are tried on the commonest endpoints that wait, one at a time.
static void count_hidden_waits(struct contest *contest)
{
    const struct study *study = contest->study;
    size_t waiters[MOST_ENDPOINTS] = {0};
    ARRAY_EACH (visit, study->visits) {
        waiters[visit->request.endpoint] += study_count_waits(study, visit) > 0;
    }
    for (size_t round = 0; round < TUNED_ENDPOINTS; round++) {
        size_t commonest = 0;
        for (size_t endpoint = 1; endpoint < study->endpoint_count; endpoint++) {
            commonest = waiters[endpoint] > waiters[commonest] ? endpoint : commonest;
        }
        for (int more = 1; waiters[commonest] > 0 && more <= MOST_HIDDEN_WAITS; more++) {
            struct discipline discipline = contest->best.discipline;
            discipline.yields[commonest] += more;
            enter(contest, discipline, LEAD);
        }
        waiters[commonest] = 0;
        run_round(contest);
    }
}

struct discipline discipline_choose(const struct study *study, int workers)
{
    struct contest contest = {.study = study, .best.misfit = INFINITY, .workers = workers};
    if (study->visits.count == 0) {
        return contest.best.discipline;
    }
    if (study->dedicated) {
        enter_dedicated(&contest);
    } else {
        enter_shared(&contest);
    }
    if (contest.trials.count > 1) {
        struct random random = {0};
        contest.entries = entries_draw(study, &random);
        run_round(&contest);
        if (contest.best.discipline.places > 0 && !study->activity->scheduler) {
            count_hidden_waits(&contest);
        }
    }
    ARRAY_FREE(contest.trials);
    ARRAY_FREE(contest.entries);
    return contest.best.discipline;
}
