#include "rig.h"

#include <math.h>

int rig_set_up(void **state)
{
    struct rig *rig = NEW(struct rig, 1);
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        ARRAY_PUSH(rig->program.lanes, (struct lane){0});
    }
    rig->workload.program = &rig->program;
    *state = rig;
    return 0;
}

int rig_tear_down(void **state)
{
    struct rig *rig = *state;
    ARRAY_FREE(rig->program.lanes);
    ARRAY_FREE(rig->program.steps);
    ARRAY_FREE(rig->workload.jobs);
    free(rig->replay.outcomes);
    free(rig);
    return 0;
}

void rig_job(struct rig *rig, double arrival)
{
    rig->workload.length = llround(arrival * MILLISECOND);
    ARRAY_PUSH(rig->workload.jobs, (struct job){.arrival = rig->workload.length,
                                                .first_step = (uint32_t)rig->program.steps.count});
}

void rig_step(struct rig *rig, enum step_kind kind, uint32_t lane, double length)
{
    ARRAY_PUSH(rig->program.steps, (struct step){llround(length * MILLISECOND), lane, kind});
    ARRAY_LAST(rig->workload.jobs).step_count++;
}

void rig_work(struct rig *rig, double arrival, double length)
{
    rig_job(rig, arrival);
    rig_step(rig, STEP_RUN, LANE_SERVING, length);
}

void rig_poisson(struct rig *rig, int count, double mean_gap, double mean_work)
{
    double arrival = 0;
    for (int index = 0; index < count; index++) {
        arrival -= mean_gap * log(random_unit(&rig->random));
        rig_work(rig, arrival, -mean_work * log(random_unit(&rig->random)));
    }
}

void rig_replay(struct rig *rig, int cpus, double quota)
{
    struct replay_settings settings = {
        .limit = {.cpus = cpus, .host_cpus = cpus, .quota = quota_of_cores(quota)},
        .work_scale = 1,
    };
    free(rig->replay.outcomes);
    rig->replay = replay_run(&rig->workload, &settings);
}

double rig_finished(const struct rig *rig, size_t job)
{
    return (double)rig->replay.outcomes[job].finished / MILLISECOND;
}

double rig_mean_latency(const struct rig *rig)
{
    double sum = 0;
    for (size_t job = 0; job < rig->workload.jobs.count; job++) {
        sum += (double)(rig->replay.outcomes[job].finished - rig->replay.outcomes[job].released);
    }
    return sum / (double)rig->workload.jobs.count / MILLISECOND;
}
