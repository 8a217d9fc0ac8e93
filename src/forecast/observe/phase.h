// Where a quota's periods begin, which the kernel doesn't say.
#pragma once

#include "forecast/observe/activity.h"

#define PHASE_BINS 1000

// The offset of their grid from time 0, to a PHASE_BINS-th of the period.
int64_t phase_find(const struct activity *activity, int64_t period);
