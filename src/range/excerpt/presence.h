// How much each series' mean snapshot counts, so that an instance and its replacement make one.
#pragma once

#include "profile/timeline.h"

struct presence {
    struct interval life; // the series' extent
    uint64_t profiles;    // in the range
    double share;         // the result
};

// Series that ran together each get 1. If some took over from others, each gets its share of the
// time in which any ran, and it returns true. Lives are cut to the range.
bool presences_share(struct presence *presences, size_t count, struct interval range);
