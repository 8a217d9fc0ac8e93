// The distinct cache lines that a part of a nest touches.
#pragma once

#include "expect/expectation.h"

// A bit for each stream.
typedef uint64_t stream_set;

enum footprint_part {
    PART_WHOLE,      // one run of a loop, or of the whole nest
    PART_ITERATION,  // one iteration of a loop
    PART_STATEMENTS, // the same, without the loops inside it
};

struct footprint_query {
    const struct nest *nest;
    const struct expect_cache *cache;
    // A line that an outer loop will go on to use up counts only for the share that is used now.
    bool packed;
};

struct footprint {
    double bytes;
    double lines[MOST_STREAMS];
    // Lines that two accesses touch so many iterations apart that the cache has lost them between.
    double lost_lines[MOST_STREAMS];
    stream_set crowded; // their strides put more lines in a set than it has ways
};

// The loops outside the part stand at `indices`.
void footprint_find(struct footprint *footprint, const struct footprint_query *query, size_t node,
                    enum footprint_part part, const struct bounds *indices);
