// CFS bandwidth control, after kernel/sched/fair.c: a pool per period, from which each CPU draws
// slices into a balance of its own. Private to the machine.
#pragma once

#include "forecast/replay/machine.h"

struct quota_cpu {
    int64_t balance; // negative is debt, which is never forgiven
    bool throttled;
};

struct quota {
    int64_t per_period;
    int64_t phase;
    int64_t pool;
    int64_t boundary;   // when the period timer fires; INT64_MAX while it is stopped
    int64_t slack_time; // when returned time is handed out; INT64_MAX if none is due
    bool drawn;         // in this period
    struct quota_cpu *cpus;
    ARRAY(int) throttled; // CPUs, oldest first
    struct throttling counters;
};

void quota_init(struct quota *quota, const struct limit *limit);
void quota_free(struct quota *quota);

// An accounting point: takes `ran` off the CPU's balance, draws if need be, and may throttle it.
void quota_charge(struct quota *quota, int64_t now, int cpu, int64_t ran);

// The CPU has nothing left to run, so most of its balance goes back.
void quota_return(struct quota *quota, int64_t now, int cpu);

static inline int64_t quota_next(const struct quota *quota)
{
    return MINIMUM(quota->boundary, quota->slack_time);
}

// Fires the timer that is due, which may unthrottle CPUs.
void quota_advance(struct quota *quota, int64_t now);
