// Sets each function against those that kept their proportions. That cancels the machine's speed,
// as shares do, but unlike a share it doesn't move when some other function gets faster.
#pragma once

#include "query/diff/noise.h"

struct yardstick {
    struct tallies tallies; // a level is value / (value + the yardstick's rest)
    struct findings findings;
};

// Only for profiles without a doubt. If no function was steady, the whole profile is the yardstick
// in relative mode, and in the others nothing is significant.
struct yardstick yardstick_find(const struct footing *footing, const struct cast *cast,
                                const struct tallies *tallies, struct assumption assumption);
void yardstick_free(struct yardstick *yardstick);

// As a fraction; infinite for what BASE doesn't have.
double yardstick_growth(const struct yardstick *yardstick, size_t index);
