// The period of a CPU quota. A quota is held as the CPU time that it allows in one period.
#pragma once

#include <math.h>

#include "base/units.h"

#define QUOTA_PERIOD (100 * MILLISECOND)
#define KERNEL_TICK (4 * MILLISECOND)

static inline int64_t quota_of_cores(double cores)
{
    return llround(cores * QUOTA_PERIOD);
}

static inline double quota_in_cores(int64_t quota)
{
    return (double)quota / QUOTA_PERIOD;
}

// The first time after `time` that equals `phase` modulo `step`.
static inline int64_t boundary_after(int64_t time, int64_t phase, int64_t step)
{
    int64_t past = (time - phase) % step;
    return time - past + (past < 0 ? 0 : step);
}
