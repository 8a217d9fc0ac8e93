// The best that tuning could make of a kernel: as much of its expectation as the gaps need.
#pragma once

#include "expect/expectation.h"
#include "expect/tuning/measurement.h"

struct optimum_level {
    const char *name;
    int line_bytes;
    bool fits;             // all of the data does
    double ordered_misses; // with the loops in their best order
    double least_misses;   // with tiles too, where those help
    int tile;              // their side; 0 where none help
};

// Its text belongs to the expectation.
struct optimum {
    const char *function;
    double flops;
    double accesses;
    double elements;     // that it touches
    bool single;         // precision
    const char *order;   // the best one, as in "i, k, j"
    unsigned order_line; // where those loops start
    bool interchange;    // the source has another
    bool tiled;          // the source is
    const char *carried; // an array through which iterations may depend on each other, or empty
    struct optimum_level levels[MEASUREMENT_MOST_LEVELS];
    size_t level_count;
};

struct optimum optimum_of(const struct expectation *expectation);
