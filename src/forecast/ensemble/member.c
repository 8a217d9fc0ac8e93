#include "forecast/ensemble/member.h"

#include <math.h>

#include "forecast/replay/traffic.h"
#include "forecast/restart.h"

// How much the CPU time of the same work differs from one run to the next: a standard deviation.
#define SPEED_SPREAD 0.05
// The same for the logarithm of another collector's work: from 0.4 to 2.3 times, nine times in ten.
#define COLLECTOR_SPREAD 0.5
// A larger clump is more likely a burst, or callers that each ask again when they are answered.
#define LARGEST_LIKELY_CLUMP 100
#define AS_RECORDED ((struct lane_sizes){0})

// One endpoint's recorded requests at the recorded size. Both lists are sorted.
struct calibration {
    integer_list replayed;
    integer_list recorded;
};

struct replica {
    const struct instance *instance;
    struct workload workload;
    struct calibration *calibrations; // by endpoint
    int64_t *recorded_size;           // without spans: each job's latency at that size
};

struct member {
    const struct instance_set *instances;
    const struct forecast_options *options;
    size_t endpoint_count;
    double work_scale;
    size_t number;
    int64_t phase;
    struct resampling resampling;
    struct replica *replicas;
};

double member_deviation(size_t number)
{
    // The normal quantiles at (N + 0.5) / 16.
    static const double upper[MEMBERS / 2] = {0.078, 0.237, 0.402, 0.579,
                                              0.776, 1.010, 1.318, 1.863};
    return upper[number % MEMBERS / 2] * (number % 2 == 0 ? 1 : -1);
}

static struct replay run_at(const struct member *member, const struct workload *workload,
                            struct limit limit, struct lane_sizes sizes)
{
    limit.seed = (uint64_t)member->phase;
    struct replay_settings settings = {limit, member->work_scale, sizes,
                                       member->instances->progress};
    return replay_run(workload, &settings);
}

static int64_t latency_of(const struct replica *replica, const struct outcome *outcome)
{
    return outcome->finished - outcome->released + replica->instance->study.overhead;
}

static void calibrate(const struct member *member, struct replica *replica,
                      const struct replay *replay)
{
    replica->calibrations = NEW(struct calibration, member->endpoint_count);
    for (size_t index = 0; index < replica->workload.jobs.count; index++) {
        const struct job *job = &replica->workload.jobs.items[index];
        if (job->request != NO_ID) {
            const struct request *request =
                &replica->instance->study.visits.items[job->request].request;
            struct calibration *calibration = &replica->calibrations[job->endpoint];
            ARRAY_PUSH(calibration->replayed, latency_of(replica, &replay->outcomes[index]));
            ARRAY_PUSH(calibration->recorded, request->done - job->arrival);
        }
    }
    for (size_t endpoint = 0; endpoint < member->endpoint_count; endpoint++) {
        struct calibration *calibration = &replica->calibrations[endpoint];
        rank_sort(calibration->replayed.items, calibration->replayed.count);
        rank_sort(calibration->recorded.items, calibration->recorded.count);
    }
}

// What the replay missed at the recorded size is carried over, rank by rank: it is not known which
// request a stray delay will hit next time. It fades where the replay is now quicker than it was.
static void correct(const struct calibration *calibration, integer_list *packed)
{
    for (size_t index = 0; calibration->replayed.count > 0 && index < packed->count; index++) {
        size_t rank = (2 * index + 1) * calibration->replayed.count / (2 * packed->count);
        int64_t latency = packed->items[index] / BLOCKS * BLOCKS + BLOCKS / 2;
        int64_t replayed = calibration->replayed.items[rank];
        double missed = (double)(calibration->recorded.items[rank] - replayed);
        if (latency < replayed) {
            missed *= (double)latency / (double)replayed;
        }
        packed->items[index] = resample_pack(latency + (int64_t)missed, packed->items[index]);
    }
}

static void collect(const struct member *member, const struct replica *replica,
                    struct replay *replay, integer_list *groups, struct finding *finding)
{
    size_t count = member->endpoint_count;
    integer_list *own = NEW(integer_list, count + 1);
    for (size_t index = 0; index < replica->workload.jobs.count; index++) {
        const struct job *job = &replica->workload.jobs.items[index];
        if (job->endpoint != NO_ID) {
            int64_t latency = latency_of(replica, &replay->outcomes[index]);
            latency -= replica->recorded_size != NULL ? replica->recorded_size[index] : 0;
            ARRAY_PUSH(own[job->endpoint],
                       resample_pack(latency, instance_block(replica->instance, job->arrival)));
        }
    }
    for (size_t group = 0; group <= count; group++) {
        if (group < count) {
            rank_sort(own[group].items, own[group].count);
            correct(&replica->calibrations[group], &own[group]);
            ARRAY_APPEND(groups[group], own[group].items, own[group].count);
        }
        ARRAY_APPEND(groups[count], own[group].items, own[group].count);
        ARRAY_FREE(own[group]);
    }
    free(own);
    finding->throttling.periods += replay->throttling.periods;
    finding->throttling.throttled += replay->throttling.throttled;
    finding->load = MAXIMUM(finding->load, replay->load);
    free(replay->outcomes);
}

static void summarize(const struct member *member, integer_list *groups, struct finding *finding)
{
    for (size_t group = 0; group <= member->endpoint_count; group++) {
        rank_sort(groups[group].items, groups[group].count);
        finding->groups[group] = resample_statistics(&groups[group], &member->resampling);
        ARRAY_FREE(groups[group]);
    }
    free(groups);
}

static int64_t *latencies_at_recorded_size(const struct member *member,
                                           const struct replica *replica)
{
    struct limit limit = instance_limit_today(replica->instance, member->options);
    limit.phase = member->phase;
    struct replay replay = run_at(member, &replica->workload, limit, AS_RECORDED);
    int64_t *latencies = NEW(int64_t, replica->workload.jobs.count);
    for (size_t index = 0; index < replica->workload.jobs.count; index++) {
        latencies[index] = replay.outcomes[index].finished - replay.outcomes[index].released;
    }
    free(replay.outcomes);
    return latencies;
}

static void scale_traffic(struct replica *replica, double traffic, struct random *random)
{
    if (traffic != 1) {
        struct workload scaled = traffic_scale(&replica->workload, traffic, random);
        ARRAY_FREE(replica->workload.jobs);
        replica->workload = scaled;
    }
}

// Turns today's workload into the one that the options ask about.
static void apply_scenario(const struct member *member, struct replica *replica,
                           struct random *random)
{
    double traffic = instance_traffic(member->instances, replica->instance, member->options);
    scale_traffic(replica, traffic / instances_traffic_today(member->options), random);
    if (member->endpoint_count == 0) {
        replica->recorded_size = latencies_at_recorded_size(member, replica);
    } else if (member->options->callers > 0) {
        int64_t *latencies = latencies_at_recorded_size(member, replica);
        traffic_close_loop(&replica->workload, latencies, member->options->callers);
        free(latencies);
    }
}

// Three members take the less likely reading, which is enough for the interval and the goals.
static void time_clumps(const struct member *member, const struct study *study, entry_list *entries)
{
    bool is_dissenter = member->number % 5 == 1;
    if (study->clump > 1 && (study->clump <= LARGEST_LIKELY_CLUMP) != is_dissenter) {
        ARRAY_EACH (entry, *entries) {
            const struct visit *visit = &study->visits.items[entry->visit];
            entry->arrival = entry->stand_in ? entry->arrival : visit->clump_arrival;
        }
    }
}

static void start_replica(const struct member *member, struct replica *replica,
                          struct random *random, integer_list *groups, struct finding *today)
{
    const struct study *study = &replica->instance->study;
    entry_list entries = entries_draw(study, random);
    time_clumps(member, study, &entries);
    replica->workload = model_workload(&replica->instance->model, &entries);
    ARRAY_FREE(entries);
    // Without spans, each thread's bursts of work stand in for requests.
    for (size_t index = 0; member->endpoint_count == 0 && index < replica->workload.jobs.count;
         index++) {
        replica->workload.jobs.items[index].endpoint = 0;
    }

    struct limit limit = model_recorded_limit(study);
    struct replay replay = run_at(member, &replica->workload, limit, AS_RECORDED);
    calibrate(member, replica, &replay);
    // A service that is resized in place doesn't warm up again.
    bool settles = study->warm_up_cpu > 0 && !member->options->restart;
    ARRAY_EACH (job, replica->workload.jobs) {
        job->step_count = settles && job->warm_up ? 0 : job->step_count;
    }
    double traffic = instances_traffic_today(member->options);
    scale_traffic(replica, traffic, random);
    struct limit present = instance_limit_today(replica->instance, member->options);
    if (limit.quota > 0 || present.quota > 0 || present.cpus != limit.cpus || settles ||
        traffic != 1) {
        // Today's size is compared with the others on the same work, at the same phase.
        free(replay.outcomes);
        present.phase = member->phase;
        replay = run_at(member, &replica->workload, present, AS_RECORDED);
    }
    collect(member, replica, &replay, groups, today);
    apply_scenario(member, replica, random);
}

struct member *member_new(const struct instance_set *instances,
                          const struct forecast_options *options, size_t number,
                          struct finding *today)
{
    struct member *member = NEW(struct member, 1);
    *member = (struct member){
        .instances = instances,
        .options = options,
        .endpoint_count = instances->requests.endpoints.count,
        .work_scale = 1 + SPEED_SPREAD * member_deviation(number),
        .number = number,
        // An odd stride visits every phase once, in an order unlike the speeds'.
        .phase = QUOTA_PERIOD / MEMBERS * (int64_t)(number * 7 % MEMBERS) + 300 * MICROSECOND,
        .replicas = NEW(struct replica, instances->count),
    };
    struct random random = {number};
    resampling_draw(&member->resampling, &random);
    integer_list *groups = NEW(integer_list, member->endpoint_count + 1);
    for (size_t index = 0; index < instances->count; index++) {
        member->replicas[index].instance = &instances->items[index];
        start_replica(member, &member->replicas[index], &random, groups, today);
    }
    summarize(member, groups, today);
    return member;
}

void member_free(struct member *member)
{
    if (member == NULL) {
        return;
    }
    for (size_t index = 0; index < member->instances->count; index++) {
        struct replica *replica = &member->replicas[index];
        for (size_t endpoint = 0; endpoint < member->endpoint_count; endpoint++) {
            ARRAY_FREE(replica->calibrations[endpoint].replayed);
            ARRAY_FREE(replica->calibrations[endpoint].recorded);
        }
        free(replica->calibrations);
        free(replica->recorded_size);
        ARRAY_FREE(replica->workload.jobs);
    }
    free(member->replicas);
    free(member);
}

// What the runtime would choose. Past a cliff, each member takes another cost for the collector.
static struct lane_sizes restarted_lanes(const struct member *member, const struct replica *replica,
                                         const struct limit *limit, struct finding *finding)
{
    struct runtime_choice choice = restart_choice(replica->instance, member->options, limit);
    struct lane_sizes sizes =
        restart_lanes(replica->instance, member->options, &choice, member->number);
    if (choice.is_cliff) {
        sizes.collector_growth = expm1(COLLECTOR_SPREAD * member_deviation(5 * member->number + 3));
        finding->is_cliff = true;
    }
    return sizes;
}

void member_replay(const struct member *member, double cores, struct finding *finding)
{
    integer_list *groups = NEW(integer_list, member->endpoint_count + 1);
    for (size_t index = 0; index < member->instances->count; index++) {
        const struct replica *replica = &member->replicas[index];
        struct limit limit = instance_limit_at(replica->instance, member->options, cores);
        limit.phase = member->phase;
        struct lane_sizes sizes = member->options->restart
                                      ? restarted_lanes(member, replica, &limit, finding)
                                      : AS_RECORDED;
        struct replay replay = run_at(member, &replica->workload, limit, sizes);
        collect(member, replica, &replay, groups, finding);
    }
    summarize(member, groups, finding);
}

void member_fit(const struct member *member, size_t endpoint, integer_list *replayed,
                integer_list *recorded)
{
    for (size_t index = 0; index < member->instances->count; index++) {
        const struct calibration *calibration = &member->replicas[index].calibrations[endpoint];
        ARRAY_APPEND(*replayed, calibration->replayed.items, calibration->replayed.count);
        ARRAY_APPEND(*recorded, calibration->recorded.items, calibration->recorded.count);
    }
}
