// The loops around a nest's busiest statement, as a perfect nest of rectangular loops that can be
// tried in other orders and in tiles. Tiling that is already there is undone, and loops that only
// repeat the rest, such as time steps, stay outside.
#pragma once

#include "expect/expectation.h"

struct band_loop {
    const char *index;
    double low;
    double step;
    double trips;
    int depth;    // in the nest
    double width; // in elements, of one iteration
};

struct band {
    const struct nest *nest;
    size_t body;   // an access of that statement
    unsigned line; // of its outermost loop
    struct band_loop loops[MOST_DEPTH];
    int count;
    int outside; // how many loops stay around it
    bool tiled;
    bool is_partial;     // loops beside it touch other arrays, which a tile would have to hold too
    double repeats;      // runs of the band that would make the nest's work
    const char *carried; // a stream that is written at one place and read at another, or NULL
};

// The nest must have an access that runs. Of statements that are about as busy, it takes the one
// that clearly misses most.
struct band band_find(const struct nest *nest, const struct expect_cache *caches, size_t count);

// Of the whole nest, had it this band.
double band_misses(const struct band *band, const struct expect_cache *cache);

// The order that misses least over all caches: the same one, unless another is clearly better.
struct band band_reorder(const struct band *band, const struct expect_cache *caches, size_t count);

// The side of the largest square tile that fits, in whole lines if it can be, or 0 if none does.
int band_tile(const struct band *band, const struct expect_cache *cache);
double band_tiled_misses(const struct band *band, const struct expect_cache *cache, int side);
