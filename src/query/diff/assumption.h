// How much the cost of a run is taken to vary, where no spread between profiles shows it.
#pragma once

#include "query/diff/tally.h"

// The part of a shared machine's noise that no length of run averages away.
#define LASTING_NOISE 0.02

// Both are fractions.
struct assumption {
    double whole;  // how much a run's total varies
    double uneven; // the same for the machine that moves functions against each other
};

// It is that of a shared machine, unless the samples are enough to show such a machine, and don't.
struct assumption assumption_find(const struct diff_side sides[DIFF_SIDES],
                                  const struct tallies *tallies);
