// How likely one tally's difference is without any change, given how noisy the runs are.
#pragma once

#include "query/diff/tally.h"

// Variances here are of a fraction of the level.
struct noise {
    bool is_share;
    bool has_counts;
    size_t profiles[DIFF_SIDES];
    double quanta[DIFF_SIDES]; // what a sample weighs
    double assumed;            // of one run

    double uneven;  // what a small function has on top of that
    double whole;   // the value of both sides
    double common;  // of the difference between the sides, by the whole's spread
    double scatter; // the same, by the typical function
};

struct finding {
    bool is_significant;
    bool exceeds_sampling; // sampling alone would hardly give such a difference
    // The standard deviation of the growth, as a fraction; infinite with nothing to go by.
    double deviation;
    double share;   // of both sides; or that of the rest, if it is less
    double freedom; // of that estimate
    double chance;  // of so large a difference without any change; NAN if it wasn't tested
};

// Leaves `is_significant` false, as that depends on how many are tested.
struct finding finding_make(const struct tally *tally, const struct noise *noise);

// How much more the difference varies than sampling explains, going by the profiles' spread. It is
// the variance of a fraction of the level. The tally must have a value and exposures.
double tally_excess(const struct tally *tally, const struct noise *noise);

// The variance of a side's level, from how its profiles differ. It needs several.
double moments_spread(const struct moments *moments, size_t profiles);

static inline double squared(double value)
{
    return value * value;
}

static inline double spread_freedom(const size_t profiles[DIFF_SIDES])
{
    return (double)(profiles[DIFF_BASE] + profiles[DIFF_NEW] - DIFF_SIDES);
}
