// The rules that lead from a kernel's gaps to what to try next.
#pragma once

#include "expect/tuning/gaps.h"

// A factor below this is closed: the model isn't finer than that.
#define GAP_LEAST_FACTOR 1.25

// The two parts of that domain's factor.
struct in_core_factors {
    double width;        // the FLOPs, at the peak of the vectors that they use
    double instructions; // all instructions, at the rate that a core takes them
};

// Sets the largest gap and the step.
void next_step_choose(struct gaps *gaps, struct in_core_factors in_core);
