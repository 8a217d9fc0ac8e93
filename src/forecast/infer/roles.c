// A thread's role follows from who wakes it, whom it wakes, and what runs beside it.
#include "base/rank.h"
#include "base/sort.h"
#include "forecast/infer/stages.h"

#define HAND_OVER (200 * MICROSECOND) // a wake-up this near a burst's end is its last act

// What a thread's bursts have to do with the serving threads.
struct dealings {
    size_t served;         // requests bound to it
    size_t handed_on;      // requests whose thread it woke or forked
    int64_t woken_cpu;     // in bursts that any thread of the service began
    int64_t called_cpu;    // in bursts that a serving thread began
    int64_t answering_cpu; // in bursts that end by waking a serving thread
    size_t waking_bursts;
    size_t broadcasts; // bursts that wake several
};

static bool serves(const struct study *study, uint32_t thread)
{
    return thread != NO_ID && study->roles[thread] == ROLE_SERVING;
}

static struct curve role_curve(const struct study *study, enum role role, bool runnable)
{
    interval_list intervals = {0};
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        const struct track *track = &study->activity->tracks[thread];
        if (study->roles[thread] == role && runnable) {
            ARRAY_EACH (burst, track->bursts) {
                ARRAY_PUSH(intervals, (struct interval){burst->ready, burst->end});
            }
        } else if (study->roles[thread] == role) {
            ARRAY_EACH (run, track->runs) {
                ARRAY_PUSH(intervals, (struct interval){run->start, run->end});
            }
        }
    }
    struct curve curve = curve_from_intervals(&intervals);
    ARRAY_FREE(intervals);
    return curve;
}

static interval_list role_busy(const struct study *study, enum role role)
{
    struct curve curve = role_curve(study, role, true);
    interval_list busy = curve_stretches(&curve, 1, role == ROLE_PAUSE ? HAND_OVER : 0);
    curve_free(&curve);
    return busy;
}

// Where threads are shared, a vote may fall on a bystander, but seldom.
static void find_serving(struct study *study, struct dealings *dealings)
{
    size_t most = 0;
    ARRAY_EACH (visit, study->visits) {
        if (visit->thread != NO_ID) {
            dealings[visit->thread].served++;
            most = MAXIMUM(most, dealings[visit->thread].served);
        }
    }
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        if (dealings[thread].served > (study->dedicated ? 0 : most / 10)) {
            study->roles[thread] = ROLE_SERVING;
        }
    }
}

// With nothing to bind by, a thread serves if it is sampled inside spans about as often as most.
static void find_serving_by_samples(struct study *study)
{
    interval_list spans = study_spans(study);
    intervals_merge(&spans, 0);
    double *inside = NEW(double, study->activity->track_count);
    double *samples = NEW(double, study->activity->track_count);
    double all_inside = 0;
    ARRAY_EACH (sample, study->timeline->samples) {
        bool in_span = intervals_overlap(&spans, sample->time - MILLISECOND, sample->time + 1) > 0;
        inside[sample->thread] += in_span;
        all_inside += in_span;
        samples[sample->thread]++;
    }
    double usual = all_inside / (double)MAXIMUM(study->timeline->samples.count, 1);
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        if (inside[thread] >= 0.75 * usual * samples[thread] - 1 && samples[thread] > 0) {
            study->roles[thread] = ROLE_SERVING;
        }
    }
    free(inside);
    free(samples);
    ARRAY_FREE(spans);
}

static void count_answers(const struct study *study, uint32_t thread, integer_list *wakes,
                          struct dealings *dealings)
{
    const struct track *track = &study->activity->tracks[thread];
    rank_sort(wakes->items, wakes->count);
    size_t next = 0;
    ARRAY_EACH (burst, track->bursts) {
        size_t first = next;
        while (next < wakes->count && wakes->items[next] <= burst->end) {
            next++;
        }
        bool exits =
            track->exited && burst == &ARRAY_LAST(track->bursts) && serves(study, track->parent);
        bool answers =
            next > first && track_cpu(track, wakes->items[next - 1], burst->end) < HAND_OVER;
        dealings->called_cpu += serves(study, burst->waker) ? burst->work : 0;
        dealings->answering_cpu += answers || exits ? burst->work : 0;
        dealings->woken_cpu += burst->waker != NO_ID ? burst->work : 0;
        dealings->waking_bursts += next > first;
        dealings->broadcasts += next > first + 1;
    }
}

static void count_dealings(const struct study *study, struct dealings *dealings)
{
    const struct activity *activity = study->activity;
    integer_list *wakes = NEW(integer_list, activity->track_count);
    for (uint32_t thread = 0; thread < activity->track_count; thread++) {
        ARRAY_EACH (burst, activity->tracks[thread].bursts) {
            if (serves(study, thread) && burst->waker != NO_ID && !serves(study, burst->waker)) {
                ARRAY_PUSH(wakes[burst->waker], burst->ready);
            }
        }
    }
    for (uint32_t thread = 0; thread < activity->track_count; thread++) {
        count_answers(study, thread, &wakes[thread], &dealings[thread]);
        ARRAY_FREE(wakes[thread]);
    }
    free(wakes);

    ARRAY_EACH (visit, study->visits) {
        if (!study->dedicated || visit->thread == NO_ID) {
            continue;
        }
        const struct track *track = &activity->tracks[visit->thread];
        size_t index = track_burst_from(track, visit->request.start);
        bool made_for_it = track->parent != NO_ID && dealings[visit->thread].served == 1;
        uint32_t waker = index < track->bursts.count ? track->bursts.items[index].waker : NO_ID;
        waker = made_for_it ? track->parent : waker;
        if (waker != NO_ID) {
            dealings[waker].handed_on++;
        }
    }
}

// Handlers hardly run beside it, although requests are open.
static bool stops_handlers(const struct study *study, uint32_t thread, const interval_list *spans,
                           double serving_cores)
{
    const struct track *track = &study->activity->tracks[thread];
    double beside = 0;
    double in_spans = 0;
    ARRAY_EACH (run, track->runs) {
        beside += (double)curve_area(&study->serving_cpu, run->start, run->end);
        in_spans += (double)intervals_overlap(spans, run->start, run->end);
    }
    double expected = serving_cores * (double)track->cpu;
    return expected >= 2 * MILLISECOND && beside < 0.25 * expected &&
           in_spans >= 0.15 * (double)track->cpu;
}

// By string id.
static bool *list_serving_names(const struct study *study)
{
    bool *names = NEW(bool, study->dictionary->strings.entries.count);
    for (uint32_t thread = 0; thread < study->activity->track_count; thread++) {
        names[study->timeline->threads.items[thread].name] |= serves(study, thread);
    }
    return names;
}

static void find_other_roles(struct study *study, const struct dealings *dealings)
{
    interval_list spans = study_spans(study);
    intervals_merge(&spans, 0);
    double serving_cores = (double)curve_area(&study->serving_cpu, 0, INT64_MAX) /
                           (double)MAXIMUM(study->activity->length, 1);
    bool *serving_names = list_serving_names(study);

    for (uint32_t thread = 0; thread < study->activity->track_count; thread++) {
        const struct dealings *own = &dealings[thread];
        int64_t cpu = study->activity->tracks[thread].cpu;
        bool hands_on =
            10 * own->handed_on >= 3 * study->visits.count && own->handed_on > 1 + 5 * own->served;
        if ((serves(study, thread) && !hands_on) || cpu == 0) {
            continue;
        }
        bool helps = 10 * own->woken_cpu >= 8 * cpu && 3 * own->called_cpu >= cpu &&
                     10 * own->answering_cpu >= cpu;
        bool broadcasts = 5 * own->broadcasts > own->waking_bursts;
        if (hands_on) {
            study->roles[thread] = ROLE_FRONT;
        } else if ((!helps || broadcasts) &&
                   !serving_names[study->timeline->threads.items[thread].name] &&
                   stops_handlers(study, thread, &spans, serving_cores)) {
            study->roles[thread] = ROLE_PAUSE;
        } else if (helps) {
            study->roles[thread] = ROLE_HELPER;
        }
    }
    free(serving_names);
    ARRAY_FREE(spans);
}

// When traces are sampled, a thread made for one request may have no span. Its siblings have.
static void adopt_siblings(struct study *study)
{
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        const struct track *track = &study->activity->tracks[thread];
        if (track->parent != NO_ID && study->roles[track->parent] == ROLE_FRONT &&
            study->roles[thread] != ROLE_FRONT) {
            study->roles[thread] = ROLE_SERVING;
        }
    }
}

// A few threads that now and then act like helpers are chance.
static void dismiss_idle_helpers(struct study *study)
{
    int64_t cpu = 0;
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        cpu += study->roles[thread] == ROLE_HELPER ? study->activity->tracks[thread].cpu : 0;
    }
    for (size_t thread = 0;
         25 * cpu < study->activity->cpu && thread < study->activity->track_count; thread++) {
        if (study->roles[thread] == ROLE_HELPER) {
            study->roles[thread] = ROLE_BACKGROUND;
        }
    }
}

static void draw_curves(struct study *study)
{
    curve_free(&study->serving_cpu);
    study->serving_cpu = role_curve(study, ROLE_SERVING, false);
    study->serving_runnable = role_curve(study, ROLE_SERVING, true);
    study->serving_busy = curve_stretches(&study->serving_runnable, 1, 0);
    study->helper_cpu = role_curve(study, ROLE_HELPER, false);
    study->helper_busy = role_busy(study, ROLE_HELPER);
    study->pauses = role_busy(study, ROLE_PAUSE);
    intervals_append(&study->stalls, &study->pauses);

    bool on_demand = false;
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        const struct track *track = &study->activity->tracks[thread];
        if (study->roles[thread] == ROLE_HELPER) {
            on_demand |= track->exited;
            study->helper_places++;
            ARRAY_APPEND(study->helper_bursts, track->bursts.items, track->bursts.count);
        }
    }
    study->helper_places = on_demand ? 0 : study->helper_places;
    ARRAY_SORT_BY_TIME(study->helper_bursts);
}

static double count_marks(const integer_list *marks, int64_t time, int64_t reach)
{
    return (double)(rank_search(marks->items, sizeof time, marks->count, time + reach) -
                    rank_search(marks->items, sizeof time, marks->count, time - reach));
}

// Without scheduler events, a pause shows as a thread during whose samples no span starts or ends.
static void find_pauses_by_samples(struct study *study)
{
    integer_list marks = {0};
    ARRAY_EACH (visit, study->visits) {
        ARRAY_PUSH(marks, visit->request.start);
        ARRAY_PUSH(marks, visit->request.end);
    }
    rank_sort(marks.items, marks.count);
    struct nearness {
        double close; // marks within a millisecond of its samples
        double around;
    } *threads = NEW(struct nearness, study->activity->track_count);
    ARRAY_EACH (sample, study->timeline->samples) {
        threads[sample->thread].close += count_marks(&marks, sample->time, MILLISECOND);
        threads[sample->thread].around += count_marks(&marks, sample->time, 100 * MILLISECOND);
    }
    for (uint32_t thread = 0; thread < study->activity->track_count; thread++) {
        double expected = threads[thread].around / 100;
        if (!serves(study, thread) && expected >= 3 && threads[thread].close < expected / 4) {
            study->roles[thread] = ROLE_PAUSE;
        }
    }
    study->pauses = role_busy(study, ROLE_PAUSE);
    intervals_append(&study->stalls, &study->pauses);
    free(threads);
    ARRAY_FREE(marks);
}

void roles_find(struct study *study)
{
    const struct activity *activity = study->activity;
    struct dealings *dealings = NEW(struct dealings, activity->track_count);
    find_serving(study, dealings);
    bool bound = false;
    for (uint32_t thread = 0; thread < activity->track_count; thread++) {
        bound |= serves(study, thread);
    }
    if (!bound) {
        find_serving_by_samples(study);
    }
    if (activity->scheduler) {
        study->serving_cpu = role_curve(study, ROLE_SERVING, false);
        count_dealings(study, dealings);
        find_other_roles(study, dealings);
        adopt_siblings(study);
        dismiss_idle_helpers(study);
        draw_curves(study);
    } else {
        find_pauses_by_samples(study);
        ARRAY_EACH (sample, study->timeline->samples) {
            if (serves(study, sample->thread)) {
                curve_add_instant(&study->serving_cpu, sample->time, sample->period);
            }
        }
    }
    free(dealings);

    for (size_t thread = 0; thread < activity->track_count; thread++) {
        study->role_counts[study->roles[thread]]++;
    }
    study->parallelism = CLAMP(study->role_counts[ROLE_SERVING], 1, activity->cpus);
}
