#include "forecast/infer/study.h"

#include "base/rank.h"
#include "forecast/infer/stages.h"

struct interval study_span_range(const struct study *study)
{
    struct interval range = {INT64_MAX, INT64_MIN};
    ARRAY_EACH (visit, study->visits) {
        range.start = MINIMUM(range.start, visit->from);
        range.end = MAXIMUM(range.end, visit->to);
    }
    return study->visits.count > 0 ? range : (struct interval){0, 0};
}

uint32_t study_collector_lane(const struct study *study, size_t thread)
{
    // Another process has a collector of its own, whose threads are left as they are.
    if (study->timeline->threads.items[thread].pid != study->sighting.pid) {
        return LANE_FREE;
    }
    enum duty duty = study->sighting.duties[thread];
    if (duty == DUTY_GC || (duty == DUTY_SHARED && study->sighting.threads[DUTY_GC] == 0)) {
        return LANE_COLLECTOR;
    }
    return duty == DUTY_BACKGROUND_GC ? LANE_MARKING : LANE_FREE;
}

interval_list study_windows(const struct study *study, bool with_helpers)
{
    interval_list windows = {0};
    ARRAY_EACH (visit, study->visits) {
        if (!with_helpers || study->endpoints[visit->request.endpoint].uses_helpers) {
            ARRAY_PUSH(windows, (struct interval){visit->from, visit->to});
        }
    }
    intervals_merge(&windows, 0);
    return windows;
}

interval_list study_spans(const struct study *study)
{
    interval_list spans = {0};
    ARRAY_EACH (visit, study->visits) {
        ARRAY_PUSH(spans, (struct interval){visit->request.start, visit->request.end});
    }
    return spans;
}

int64_t study_count_waits(const struct study *study, const struct visit *visit)
{
    int64_t waits = 0;
    for (uint32_t index = 0; index < visit->step_count; index++) {
        waits += study->shapes.items[visit->first_step + index].kind == STEP_WAIT;
    }
    return waits;
}

const char *study_thread_name(const struct study *study, size_t thread)
{
    return dictionary_string(study->dictionary, study->timeline->threads.items[thread].name);
}

struct curve study_open_requests(const struct study *study)
{
    interval_list windows = {0};
    ARRAY_EACH (visit, study->visits) {
        ARRAY_PUSH(windows, (struct interval){visit->from, visit->to});
    }
    struct curve open = curve_from_intervals(&windows);
    ARRAY_FREE(windows);
    return open;
}

// The least that callers usually see beyond the service's own work.
static void find_overhead(struct study *study)
{
    integer_list extras = {0};
    ARRAY_EACH (visit, study->visits) {
        int64_t latency = visit->request.done - visit->request.arrival;
        ARRAY_PUSH(extras, latency - (visit->to - visit->from) - study->front_cpu);
    }
    int64_t overhead = rank_percentile(&extras, 0.25);
    ARRAY_FREE(extras);
    study->overhead = MAXIMUM(overhead, 0);
}

static void find_costs(struct study *study)
{
    if (study->activity->scheduler) {
        locks_find(study);
        shapes_trace(study);
        costs_from_events(study);
    } else {
        costs_from_samples(study);
    }
}

static void run_stages(struct study *study, void (*const *stages)(struct study *study))
{
    for (; *stages != NULL && !progress_is_cancelled(study->progress); stages++) {
        (*stages)(study);
    }
}

static void (*const with_requests[])(struct study *study) = {
    slices_find,   binding_find,       roles_find,      throttles_find, windows_find,
    find_costs,    gaps_choose_filled, shapes_estimate, pool_find,      arrivals_estimate,
    find_overhead, chores_find,        steal_take_out,  NULL,
};

static void (*const without_requests[])(struct study *study) = {
    slices_find, throttles_find, chores_find, steal_take_out, NULL,
};

void study_build(struct study *study, const struct dictionary *dictionary,
                 const struct timeline *timeline, const struct activity *activity,
                 const request_list *requests, size_t endpoint_count, int64_t quota,
                 const struct progress *progress)
{
    *study = (struct study){
        .progress = progress,
        .dictionary = dictionary,
        .timeline = timeline,
        .activity = activity,
        .endpoint_count = endpoint_count,
        .endpoints = NEW(struct endpoint_study, endpoint_count),
        .quota = quota,
        .sighting = sighting_find(dictionary, timeline),
        .roles = NEW(enum role, activity->track_count),
        .sampled_share = 1,
        .claimed_samples = NEW(bool, timeline->samples.count),
        .lane_count = LANE_COUNT,
    };
    ARRAY_RESERVE(study->visits, requests->count);
    ARRAY_EACH (request, *requests) {
        ARRAY_PUSH(study->visits, (struct visit){.request = *request, .thread = NO_ID});
        study->endpoints[request->endpoint].requests++;
    }
    run_stages(study, requests->count > 0 ? with_requests : without_requests);
}

void study_free(struct study *study)
{
    ARRAY_FREE(study->visits);
    free(study->endpoints);
    sighting_free(&study->sighting);
    free(study->roles);
    curve_free(&study->serving_cpu);
    curve_free(&study->serving_runnable);
    curve_free(&study->helper_cpu);
    ARRAY_FREE(study->serving_busy);
    ARRAY_FREE(study->helper_busy);
    ARRAY_FREE(study->gaps);
    ARRAY_FREE(study->filled);
    ARRAY_FREE(study->pauses);
    ARRAY_FREE(study->stalls);
    ARRAY_FREE(study->crowded);
    ARRAY_FREE(study->helper_bursts);
    free(study->claimed_samples);
    free(study->sample_owners);
    ARRAY_FREE(study->shapes);
    ARRAY_FREE(study->chores);
}
