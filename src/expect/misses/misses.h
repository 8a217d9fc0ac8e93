// A nest's misses in one cache that drops the least recently used line. There is one rule: if an
// iteration of a loop fits, a run of that loop misses each of its lines once. If it doesn't,
// nothing survives from one iteration to the next, and the rule applies to the loops inside.
#pragma once

#include "expect/misses/footprint.h"

struct misses {
    double total;
    double streams[MOST_STREAMS];
    bool borderline;
};

// As the nest is written, with the conflicts that its strides cause.
double misses_as_written(const struct nest *nest, const struct expect_cache *cache);

// At best: there are no conflicts, every line that is fetched is used up, and streams that aren't
// `hot` outlast a run of an innermost loop.
struct misses misses_at_best(const struct nest *nest, const struct expect_cache *cache,
                             stream_set hot);
