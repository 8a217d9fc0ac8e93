#include "forecast/advice/doubts.h"

#include "forecast/advice/misfit.h"

#define FEWEST_REQUESTS 20
#define MOST_LOST 0.05     // of the records
#define MOST_UNSAMPLED 0.5 // of the CPU time
#define WORST_FIT 1.0

// A thread's first sample comes after a whole period of its CPU time.
static bool misses_short_threads(const struct instance *instance)
{
    const struct activity *activity = instance->activity;
    if (activity->scheduler || instance->timeline->sampled_by_cpu) {
        return false;
    }
    size_t brief = 0;
    for (size_t thread = 0; thread < activity->track_count; thread++) {
        brief += activity->tracks[thread].cpu <= 2 * activity->sample_period;
    }
    return brief >= 50 && 4 * brief > 3 * activity->track_count;
}

static double lost_share(const struct timeline *timeline)
{
    double lost = 0;
    ARRAY_EACH (loss, timeline->losses) {
        lost += (double)loss->count;
    }
    return lost / (lost + (double)(timeline->samples.count + timeline->events.count));
}

// A time of N periods meets at most N + 1. Overruns and the blur of samples add a little.
static bool exceeds_quota_over(const struct instance *instance, int periods)
{
    const struct study *study = &instance->study;
    double allowed = 1.3 * (periods + 1) * (double)instance->quota +
                     10.0 * MILLISECOND * instance->activity->cpus;
    ARRAY_EACH (stretch, instance->timeline->recorded) {
        for (int64_t start = stretch->start; start < stretch->end; start += QUOTA_PERIOD / 5) {
            int64_t cpu =
                curve_area(&instance->activity->active, start, start + periods * QUOTA_PERIOD);
            if ((double)cpu * study_kept_share(study, start) > allowed) {
                return true;
            }
        }
    }
    return false;
}

// Only scheduler events place CPU time finely enough for a single period.
static bool exceeds_quota(const struct instance *instance)
{
    return instance->quota > 0 && instance->timeline->readings.count == 0 &&
           (exceeds_quota_over(instance, 5) ||
            (instance->activity->scheduler && exceeds_quota_over(instance, 1)));
}

bool doubts_refute_quota(const struct instance_set *instances)
{
    for (size_t index = 0; index < instances->count; index++) {
        if (exceeds_quota(&instances->items[index])) {
            return true;
        }
    }
    return false;
}

static char *doubt_instance(const struct instance_set *instances, const struct instance *instance)
{
    const char *file =
        dictionary_string(&instances->profile->dictionary, instance->timeline->source);
    if (misses_short_threads(instance)) {
        return memory_format(
            "Many threads in %s are too short-lived to be sampled, so its CPU time is too low and "
            "the forecast too hopeful. Use 'corecast record', or perf with --switch-events.",
            file);
    }
    if (lost_share(instance->timeline) > MOST_LOST) {
        return memory_format("%s lost %.0f%% of its records, so its CPU time is too low and the "
                             "forecast too hopeful. Record again with a larger buffer.",
                             file, 100 * lost_share(instance->timeline));
    }
    if (instance->timeline->unsampled_share > MOST_UNSAMPLED) {
        return memory_format("The samples of %s miss %.0f%% of its CPU time, so its bursts are "
                             "mostly guessed. Record the service with 'corecast record'.",
                             file, 100 * instance->timeline->unsampled_share);
    }
    if (instance->study.unstated_quota > 0) {
        return memory_format(
            "%s seems to have been recorded under a quota of about %.2g cores, whose throttles are "
            "taken for waits. Give that limit with --recorded-quota.",
            file, quota_in_cores(instance->study.unstated_quota));
    }
    if (exceeds_quota(instance)) {
        return memory_format("%s has bursts that a quota of %g cores would have stopped. Give "
                             "--recorded-quota the limit that was in force, or leave it out.",
                             file, quota_in_cores(instance->quota));
    }
    return NULL;
}

// The other windows can't speak for the leading one, which was chosen for the peak.
static char *doubt_range(const struct forecast *forecast, const struct instance_set *instances)
{
    const struct range_facts *range = forecast->options.range;
    if (range == NULL || forecast->recorded.requests == 0) {
        return NULL;
    }
    if (range->refusal != NULL) {
        return memory_format("%s", range->refusal);
    }
    for (size_t index = 0; index < instances->count; index++) {
        if (instances->profile->timeline_groups.items[index] == 0 &&
            instances->items[index].study.visits.count > 0) {
            return NULL;
        }
    }
    return memory_format("None of the spans is from %s, which was the busiest instance. Have every "
                         "instance send its spans, or leave that one out with --select.",
                         range->windows.items[0].instance);
}

char *doubts_find(const struct forecast *forecast, const struct instance_set *instances)
{
    char *of_range = doubt_range(forecast, instances);
    if (of_range != NULL) {
        return of_range;
    }
    for (size_t index = 0; index < instances->count; index++) {
        char *doubt = doubt_instance(instances, &instances->items[index]);
        if (doubt != NULL) {
            return doubt;
        }
    }
    size_t requests = forecast->recorded.requests;
    if (requests > 0 && requests < FEWEST_REQUESTS) {
        return memory_format("%zu request(s) are too few to size a service by. Record for some "
                             "minutes at the daily peak.",
                             requests);
    }
    if (forecast->fit.error > WORST_FIT) {
        char *explanation = misfit_explain(instances);
        char *doubt =
            memory_format("The replay is %.0f%% off at the recorded size, too far to size "
                          "by. %s",
                          100 * forecast->fit.error, explanation);
        free(explanation);
        return doubt;
    }
    return NULL;
}
