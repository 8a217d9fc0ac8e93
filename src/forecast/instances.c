#include "forecast/instances.h"

#include <math.h>

#include "forecast/limits.h"

// Time is added up and compared all through the forecast, and this keeps that from overflowing.
#define LONGEST_RECORDING (31 * DAY)
#define LONGEST_WATCHED DAY
#define LEAST_SAMPLED_SHARE 0.01

static bool check_timeline(const struct profile *profile, const struct timeline *timeline,
                           struct error *error)
{
    const char *file = dictionary_string(&profile->dictionary, timeline->source);
    if (timeline->recorded.count == 0) {
        return error_set(error, "Record while the service is under load.",
                         "%s has no sample or scheduler event with a time", file);
    }
    int64_t start = timeline->recorded.items[0].start;
    int64_t end = ARRAY_LAST(timeline->recorded).end;
    if (start < -LONGEST_RECORDING || end > LATEST_TIME || end - start > LONGEST_RECORDING) {
        return error_set(
            error, "Check the file for a damaged timestamp, or forecast from a part of it.",
            "%s runs from %.3f to %.3f s, and the limit is 31 days before the year 2116", file,
            (double)start / SECOND, (double)end / SECOND);
    }
    if (intervals_length(&timeline->recorded) > LONGEST_WATCHED) {
        return error_set(
            error, "Check the file for a damaged timestamp, or forecast from its busiest hours.",
            "%s covers %.1f hours, and the limit is 24", file,
            (double)intervals_length(&timeline->recorded) / HOUR);
    }
    return true;
}

static bool check_activity(const struct profile *profile, const struct instance *instance,
                           int64_t quota, struct error *error)
{
    const char *file = dictionary_string(&profile->dictionary, instance->timeline->source);
    const struct activity *activity = instance->activity;
    if (activity->cpu == 0 || activity->length == 0) {
        return error_set(error, "Record while the service is under load.", "%s shows no CPU time",
                         file);
    }
    double allowed = (double)quota * (1.1 * quota_in_cores(activity->length) + 2);
    if (quota > 0 && (double)activity->cpu > allowed) {
        return error_set(
            error, "Give --recorded-quota the limit that was in force, or leave it out.",
            "%s used %.2f cores on average, which a quota of %g can't have allowed", file,
            (double)activity->cpu / (double)activity->length, quota_in_cores(quota));
    }
    return true;
}

// Scheduler events show even one trace in a thousand clearly. Samples can't.
static bool check_coverage(const struct profile *profile, const struct instance *instance,
                           struct error *error)
{
    if (instance->activity->scheduler || instance->study.sampled_share >= LEAST_SAMPLED_SHARE) {
        return true;
    }
    return error_set(error,
                     "Check that the spans are this service's and on the same clock, and use "
                     "'corecast record', which keeps scheduler events.",
                     "the spans account for almost none of the CPU time in %s",
                     dictionary_string(&profile->dictionary, instance->timeline->source));
}

// The quota that the recording itself carries, or 0. If it changed, the loosest is the one that
// can have allowed all of the work.
static int64_t recorded_quota(const struct timeline *timeline, note_list *warnings)
{
    double loosest = 0;
    double tightest = INFINITY;
    ARRAY_EACH (reading, timeline->readings) {
        bool limited = reading->quota > 0 && reading->period > 0;
        double cores = limited ? (double)reading->quota / (double)reading->period : INFINITY;
        loosest = MAXIMUM(loosest, cores);
        tightest = MINIMUM(tightest, cores);
        if (limited && reading->period != QUOTA_PERIOD) {
            notes_add(warnings, "The recorded quota's period was not 100 ms, so its throttles "
                                "can't be taken out cleanly.");
        }
    }
    if (timeline->readings.count > 0 && loosest != tightest) {
        notes_add(warnings, "The CPU limit changed during the recording, and the loosest is taken "
                            "for all of it. Record again under one limit.");
    }
    return loosest > 0 && loosest <= FORECAST_MOST_CORES
               ? quota_of_cores(MAXIMUM(loosest, FORECAST_LEAST_CORES))
               : 0;
}

static int count_replicas(const struct profile *profile)
{
    int replicas = 0;
    bool *counted = NEW(bool, profile->dictionary.strings.entries.count); // by host
    ARRAY_EACH (first, profile->timelines) {
        interval_list lives = {0};
        ARRAY_EACH (timeline, profile->timelines) {
            if (!counted[first->host] && timeline->host == first->host) {
                ARRAY_PUSH(lives, (struct interval){timeline->recorded.items[0].start,
                                                    ARRAY_LAST(timeline->recorded).end});
            }
        }
        counted[first->host] = true;
        struct curve alive = curve_from_intervals(&lives);
        replicas += curve_peak(&alive);
        curve_free(&alive);
        ARRAY_FREE(lives);
    }
    free(counted);
    return replicas;
}

bool instances_build(struct instance_set *instances, const struct profile *profile,
                     const struct forecast_options *options, const struct progress *progress,
                     note_list *warnings, struct error *error)
{
    size_t count = profile->timelines.count;
    *instances = (struct instance_set){
        .profile = profile,
        .progress = progress,
        .count = count,
        .items = NEW(struct instance, count),
        .activities = NEW(struct activity, count),
    };
    if (count == 0) {
        return error_set(
            error,
            "Give a file from 'corecast record' or 'perf script' too; spans go after --spans.",
            "none of the inputs is a CPU recording");
    }

    for (size_t index = 0; index < count; index++) {
        struct instance *instance = &instances->items[index];
        instance->timeline = &profile->timelines.items[index];
        instance->activity = &instances->activities[index];
        if (!progress_check(progress, error) ||
            !check_timeline(profile, instance->timeline, error)) {
            return false;
        }
        activity_build(&instances->activities[index], instance->timeline);
        instance->quota = options->recorded_quota > 0
                              ? quota_of_cores(options->recorded_quota)
                              : recorded_quota(instance->timeline, warnings);
        if (!check_activity(profile, instance, quota_of_cores(options->recorded_quota), error)) {
            return false;
        }
    }
    instances->replicas =
        options->range != NULL ? options->range->usage.replicas : count_replicas(profile);
    if (!limits_check_cpu(instances, error) ||
        !requests_gather(&instances->requests, profile, instances->activities, options->service,
                         warnings, error)) {
        return false;
    }
    for (size_t index = 0; index < count; index++) {
        struct instance *instance = &instances->items[index];
        study_build(&instance->study, &profile->dictionary, instance->timeline, instance->activity,
                    &instances->requests.instances[index], instances->requests.endpoints.count,
                    instance->quota, progress);
        if (!progress_check(progress, error) || !check_coverage(profile, instance, error)) {
            return false;
        }
    }
    return true;
}

void instances_model(struct instance_set *instances, int workers)
{
    for (size_t index = 0; index < instances->count && !progress_is_cancelled(instances->progress);
         index++) {
        struct instance *instance = &instances->items[index];
        struct discipline discipline = discipline_choose(&instance->study, workers);
        model_build(&instance->model, &instance->study, &discipline);
    }
}

void instances_free(struct instance_set *instances)
{
    for (size_t index = 0; index < instances->count; index++) {
        model_free(&instances->items[index].model);
        study_free(&instances->items[index].study);
        activity_free(&instances->activities[index]);
    }
    free(instances->items);
    free(instances->activities);
    requests_free(&instances->requests);
}

const struct instance *instances_busiest(const struct instance_set *instances)
{
    const struct instance *busiest = &instances->items[0];
    for (size_t index = 1; index < instances->count; index++) {
        if (instances->activities[index].cpu > busiest->activity->cpu) {
            busiest = &instances->items[index];
        }
    }
    return busiest;
}

double instances_traffic(const struct instance_set *instances,
                         const struct forecast_options *options)
{
    return options->traffic * instances->replicas / options->replicas;
}

double instances_traffic_today(const struct forecast_options *options)
{
    return options->range != NULL ? options->range->lift : 1;
}

struct limit instance_limit_today(const struct instance *instance,
                                  const struct forecast_options *options)
{
    struct limit limit = model_recorded_limit(&instance->study);
    if (options->range != NULL && options->range->is_resized) {
        const struct cpu_size *size = &options->range->usage.size;
        limit.quota = size->quota;
        limit.cpus = size->cpus > 0 ? size->cpus : limit.cpus;
        limit.host_cpus = limit.cpus;
    }
    return limit;
}

struct limit instance_limit_at(const struct instance *instance,
                               const struct forecast_options *options, double cores)
{
    bool cpuset = options->limit_kind == LIMIT_CPUSET;
    int whole_cores = (int)ceil(cores - 1e-9);
    int host_cpus = MAXIMUM(instance_limit_today(instance, options).cpus, whole_cores);
    return (struct limit){
        .cpus = cpuset ? whole_cores : host_cpus,
        .host_cpus = host_cpus,
        .quota = cpuset ? 0 : quota_of_cores(cores),
        .prompt_slices = instance->study.prompt_slices,
    };
}

static double request_rate(const struct instance *instance)
{
    return (double)instance->study.visits.count / instance->study.sampled_share /
           (double)instance->activity->length;
}

double instance_traffic(const struct instance_set *instances, const struct instance *instance,
                        const struct forecast_options *options)
{
    double traffic = instances_traffic(instances, options);
    // The windows of a range are of different times, so they are no shares of one traffic.
    if (options->replicas == instances->replicas || options->range != NULL ||
        instances->count != (size_t)instances->replicas || instance->study.visits.count == 0) {
        return traffic;
    }
    double mean_rate = 0;
    for (size_t index = 0; index < instances->count; index++) {
        mean_rate += request_rate(&instances->items[index]) / (double)instances->count;
    }
    return traffic * mean_rate / request_rate(instance);
}

// A block should outlast a burst and its backlog, yet there must be enough of them to draw from.
int64_t instance_block(const struct instance *instance, int64_t time)
{
    int64_t length = instance->activity->length;
    int64_t block = MAXIMUM(CLAMP(length / 10, 1, SECOND), length / 200);
    return MAXIMUM(time - instance->timeline->recorded.items[0].start, 0) / block;
}
