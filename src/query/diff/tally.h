// Sums each function's values over a side's profiles, with the squares and products that give
// their spread. So no table of functions by profiles is ever kept.
#pragma once

#include "query/diff/footing.h"

struct cast_member {
    uint32_t name; // string id
    size_t stacks;
};

struct cast_stack {
    size_t first; // index in `lists`
    size_t count; // 0 for a stack that no profile has
};

// The functions of both sides, numbered, and which of them each stack has.
struct cast {
    ARRAY(struct cast_member) functions;
    struct cast_stack *stacks; // by stack id
    ARRAY(uint32_t) lists;     // a stack's functions, each once, and its leaf first
};

struct cast cast_find(const struct footing *footing, const struct dictionary *dictionary);
void cast_free(struct cast *cast);

// Sums over the profiles of one side. In relative mode a profile's exposure is the value plus the
// rest that it is set against.
struct moments {
    long double value;
    double exposure;
    double value_squares;
    double products;
    double exposure_squares;
    double counting;      // the variance that sampling alone gives `value`
    double rest_counting; // the same for the rest
};

struct tally {
    struct moments sides[DIFF_SIDES];
};

struct tallies {
    struct tally *items; // DIFF_PARTS for each function
    size_t count;
    struct tally whole;
    size_t profiles[DIFF_SIDES]; // those with an exposure
};

// `yardstick` says, for each function, whether its self value counts towards the rest. NULL takes
// all of them.
struct tallies tallies_find(const struct footing *footing, const struct cast *cast,
                            const bool *yardstick);
void tallies_free(struct tallies *tallies);

static inline size_t tally_index(size_t function, enum diff_part part)
{
    return function * DIFF_PARTS + part;
}

static inline double moments_level(const struct moments *moments)
{
    return moments->exposure > 0 ? (double)moments->value / moments->exposure : 0;
}
