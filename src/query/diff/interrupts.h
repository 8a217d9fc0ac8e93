// An interrupt is sampled in whatever it interrupts, though it serves the whole machine: its
// timers, its devices, and other programs that want the CPU.
#pragma once

#include "query/diff/tally.h"

// For each tally, the part of its scaled difference that was sampled in interrupts. The diff's
// functions must be in the cast's order. Release it with free().
double *interrupts_differences(const struct diff *diff, const struct footing *footing,
                               const struct cast *cast);
