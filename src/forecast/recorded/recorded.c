#include "forecast/recorded/recorded.h"

#include "forecast/ensemble/member.h"
#include "forecast/recorded/concurrency.h"
#include "forecast/recorded/usage.h"

struct group {
    integer_list latencies;
    integer_list packed;
    double cpu;
};

static struct latency measure_latency(struct group *group)
{
    if (group->latencies.count == 0) {
        return (struct latency){0};
    }
    rank_sort(group->latencies.items, group->latencies.count);
    rank_sort(group->packed.items, group->packed.count);
    struct statistics estimates[MEMBERS];
    for (size_t index = 0; index < MEMBERS; index++) {
        struct resampling resampling;
        resampling_draw(&resampling, &(struct random){index});
        estimates[index] = resample_statistics(&group->packed, &resampling);
    }
    struct latency latency = resample_combine(estimates, MEMBERS, 1);
    exact_statistics(&group->latencies, latency.value);
    for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        latency.low[statistic] = MINIMUM(latency.low[statistic], latency.value[statistic]);
        latency.high[statistic] = MAXIMUM(latency.high[statistic], latency.value[statistic]);
    }
    ARRAY_FREE(group->latencies);
    ARRAY_FREE(group->packed);
    return latency;
}

static void add_request(struct group *groups, size_t all, const struct instance *instance,
                        const struct request *request)
{
    int64_t latency = request->done - request->arrival;
    struct group *both[] = {&groups[request->endpoint], &groups[all]};
    for (size_t which = 0; which < COUNT_OF(both); which++) {
        ARRAY_PUSH(both[which]->latencies, latency);
        ARRAY_PUSH(both[which]->packed,
                   resample_pack(latency, instance_block(instance, request->arrival)));
    }
}

static void measure_requests(struct recorded *recorded, const struct instance_set *instances)
{
    size_t count = instances->requests.endpoints.count;
    struct group *groups = NEW(struct group, count + 1);
    for (size_t index = 0; index < instances->count; index++) {
        const struct instance *instance = &instances->items[index];
        ARRAY_EACH (request, instances->requests.instances[index]) {
            add_request(groups, count, instance, request);
        }
        ARRAY_EACH (visit, instance->study.visits) {
            groups[visit->request.endpoint].cpu +=
                (double)(visit->cpu + visit->helper_cpu + instance->study.front_cpu);
        }
    }
    for (size_t endpoint = 0; endpoint < count; endpoint++) {
        struct recorded_endpoint measured = {
            .name = instances->requests.endpoints.items[endpoint],
            .requests = groups[endpoint].latencies.count,
        };
        measured.cpu_ms = groups[endpoint].cpu / (double)measured.requests / MILLISECOND;
        measured.latency = measure_latency(&groups[endpoint]);
        ARRAY_PUSH(recorded->endpoints, measured);
    }
    recorded->requests = groups[count].latencies.count;
    recorded->latency = measure_latency(&groups[count]);
    free(groups);
}

// A counter that falls belongs to a new cgroup, and tells nothing of the step to it.
static double counted_throttled_share(const struct instance_set *instances)
{
    double periods = 0;
    double throttled = 0;
    for (size_t instance = 0; instance < instances->count; instance++) {
        const struct timeline *timeline = instances->items[instance].timeline;
        for (size_t index = 1; index < timeline->readings.count; index++) {
            const struct cpu_reading *now = &timeline->readings.items[index];
            if (now->periods >= now[-1].periods &&
                now->throttled_periods >= now[-1].throttled_periods) {
                periods += (double)now->periods - (double)now[-1].periods;
                throttled += (double)now->throttled_periods - (double)now[-1].throttled_periods;
            }
        }
    }
    return periods > 0 ? MINIMUM(throttled / periods, 1) : 0;
}

void recorded_as_candidate(struct candidate *candidate, const struct instance_set *instances)
{
    size_t count = instances->requests.endpoints.count;
    struct group *groups = NEW(struct group, count + 1);
    for (size_t index = 0; index < instances->count; index++) {
        ARRAY_EACH (visit, instances->items[index].study.visits) {
            add_request(groups, count, &instances->items[index], &visit->request);
        }
    }
    candidate->endpoints = NEW(struct candidate_endpoint, count);
    for (size_t endpoint = 0; endpoint < count; endpoint++) {
        candidate->endpoints[endpoint].latency = measure_latency(&groups[endpoint]);
    }
    candidate->latency = measure_latency(&groups[count]);
    candidate->throttled_share = counted_throttled_share(instances);
    free(groups);
}

static const char *name_service(const struct instance_set *instances)
{
    if (instances->requests.service != NULL && instances->requests.service[0] != '\0') {
        return instances->requests.service;
    }
    const struct instance *instance = instances_busiest(instances);
    const struct track *tracks = instance->activity->tracks;
    size_t busiest = 0;
    for (size_t thread = 1; thread < instance->activity->track_count; thread++) {
        busiest = tracks[thread].cpu > tracks[busiest].cpu ? thread : busiest;
    }
    // A process goes by the name of its main thread.
    ARRAY_EACH (thread, instance->timeline->threads) {
        if (thread->tid == instance->timeline->threads.items[busiest].pid) {
            return dictionary_string(&instances->profile->dictionary, thread->name);
        }
    }
    return dictionary_string(&instances->profile->dictionary,
                             instance->timeline->threads.items[busiest].name);
}

void recorded_measure(struct recorded *recorded, const struct instance_set *instances,
                      const struct forecast_options *options)
{
    struct limit today = instance_limit_today(instances_busiest(instances), options);
    bool is_named = options->range != NULL && options->range->service[0] != '\0';
    *recorded = (struct recorded){
        .service = is_named ? options->range->service : name_service(instances),
        .instances = instances->count,
        .replicas = instances->replicas,
        .wall_clock = true,
        .start = INT64_MAX,
        .limited = today.quota > 0,
    };
    double cpu_seconds = 0;
    for (size_t index = 0; index < instances->count; index++) {
        const struct instance *instance = &instances->items[index];
        recorded->wall_clock &= instance->timeline->wall_clock;
        recorded->start = MINIMUM(recorded->start, instance->timeline->recorded.items[0].start);
        recorded->seconds += (double)instance->activity->length / SECOND;
        recorded->cpus = MAXIMUM(recorded->cpus, instance_limit_today(instance, options).cpus);
        recorded->cpus_are_guessed |= instance->timeline->cpus == 0;
        cpu_seconds +=
            (double)instance->activity->cpu * (1 - instance->study.stolen_share) / SECOND;
    }
    recorded->cores = recorded->limited ? quota_in_cores(today.quota) : recorded->cpus;
    recorded->mean_cores = cpu_seconds / recorded->seconds;
    measure_requests(recorded, instances);
    concurrency_measure(recorded, instances, options);
    usage_measure(recorded, instances);
}

void recorded_free(struct recorded *recorded)
{
    ARRAY_FREE(recorded->concurrency);
    ARRAY_EACH (window, recorded->windows) {
        ARRAY_FREE(window->concurrency);
    }
    ARRAY_FREE(recorded->windows);
    ARRAY_EACH (endpoint, recorded->endpoints) {
        ARRAY_FREE(endpoint->concurrency);
    }
    ARRAY_FREE(recorded->endpoints);
    for (size_t index = 0; index < COUNT_OF(recorded->usage); index++) {
        ARRAY_FREE(recorded->usage[index].cores);
    }
    ARRAY_FREE(recorded->charted);
    ARRAY_EACH (stack, recorded->burst_stacks) {
        ARRAY_FREE(stack->functions);
    }
    ARRAY_FREE(recorded->burst_stacks);
}
