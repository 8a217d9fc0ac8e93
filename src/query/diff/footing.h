// Puts profiles on one footing: one unit, one sampling rate, and what the mode divides them by.
#pragma once

#include "query/diff/diff.h"

struct footed_profile {
    const struct stack_sums *sums;
    int64_t unit_factor;
    double rate_factor;
    // 1, its share of a whole, its seconds or its requests. Relative mode doesn't use it.
    double exposure;
};

struct footed_side {
    ARRAY(struct footed_profile) profiles;
    long double total; // after both factors
    // From a value after both factors to a scaled one. They are kept apart so that a result that
    // should be whole is.
    long double multiplier;
    long double divisor;
};

struct footing {
    enum diff_mode mode;
    struct footed_side sides[DIFF_SIDES];
    bool has_counts;
    bool has_negatives;
};

// Takes the mode and the unit from the diff, and fills in its sides. Free the footing whatever the
// result.
bool footing_find(struct footing *footing, struct diff *diff,
                  const struct diff_input inputs[DIFF_SIDES], note_list *warnings,
                  struct error *error);
void footing_free(struct footing *footing);

static inline long double footed_weight(const struct footed_profile *profile)
{
    return (long double)profile->unit_factor * profile->rate_factor;
}
