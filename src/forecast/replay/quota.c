#include "forecast/replay/quota.h"

#define BANDWIDTH_SLICE (5 * MILLISECOND) // sched_cfs_bandwidth_slice_us
#define KEPT_WHEN_IDLE MILLISECOND        // min_cfs_rq_runtime
#define SLACK_DELAY (5 * MILLISECOND)     // cfs_bandwidth_slack_period
#define SLACK_MARGIN (2 * MILLISECOND)    // min_bandwidth_expiration

void quota_init(struct quota *quota, const struct limit *limit)
{
    *quota = (struct quota){
        .per_period = limit->quota,
        .phase = limit->phase,
        .pool = limit->quota,
        .boundary = INT64_MAX,
        .slack_time = INT64_MAX,
        .cpus = NEW(struct quota_cpu, limit->cpus),
    };
}

void quota_free(struct quota *quota)
{
    free(quota->cpus);
    ARRAY_FREE(quota->throttled);
}

static void draw(struct quota *quota, struct quota_cpu *cpu, int64_t target)
{
    int64_t amount = MINIMUM(quota->pool, target - cpu->balance);
    quota->pool -= amount;
    cpu->balance += amount;
}

void quota_charge(struct quota *quota, int64_t now, int cpu, int64_t ran)
{
    struct quota_cpu *state = &quota->cpus[cpu];
    if (quota->per_period == 0 || state->throttled) {
        return;
    }
    state->balance -= ran;
    if (state->balance > 0) {
        return;
    }
    if (quota->boundary == INT64_MAX) {
        quota->boundary = boundary_after(now, quota->phase, QUOTA_PERIOD);
    }
    quota->drawn = true;
    draw(quota, state, BANDWIDTH_SLICE);
    if (state->balance <= 0) {
        state->throttled = true;
        ARRAY_PUSH(quota->throttled, cpu);
    }
}

void quota_return(struct quota *quota, int64_t now, int cpu)
{
    int64_t spare = quota->cpus[cpu].balance - KEPT_WHEN_IDLE;
    if (spare <= 0) {
        return;
    }
    quota->cpus[cpu].balance -= spare;
    quota->pool += spare;
    if (quota->pool > BANDWIDTH_SLICE && quota->throttled.count > 0 &&
        quota->slack_time == INT64_MAX && quota->boundary - now >= SLACK_DELAY + SLACK_MARGIN) {
        quota->slack_time = now + SLACK_DELAY;
    }
}

// Each throttled CPU gets its debt and one nanosecond, while the pool lasts.
static void distribute(struct quota *quota)
{
    size_t still = 0;
    ARRAY_EACH (cpu, quota->throttled) {
        struct quota_cpu *state = &quota->cpus[*cpu];
        draw(quota, state, 1);
        state->throttled = state->balance <= 0;
        if (state->throttled) {
            quota->throttled.items[still++] = *cpu;
        }
    }
    quota->throttled.count = still;
}

void quota_advance(struct quota *quota, int64_t now)
{
    if (now < quota->boundary) {
        quota->slack_time = INT64_MAX;
        if (quota->pool > BANDWIDTH_SLICE) {
            distribute(quota);
        }
        return;
    }
    bool throttled = quota->throttled.count > 0;
    quota->counters.periods++;
    quota->counters.throttled += throttled;
    quota->pool = quota->per_period;
    // The timer stops after a whole period in which nothing was asked of it.
    quota->boundary = quota->drawn || throttled ? now + QUOTA_PERIOD : INT64_MAX;
    quota->drawn = throttled;
    distribute(quota);
}
