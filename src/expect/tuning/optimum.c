#include "expect/tuning/optimum.h"

#include <math.h>

_Static_assert(MOST_CACHES <= MEASUREMENT_MOST_LEVELS, "each expected level can be measured");

struct optimum optimum_of(const struct expectation *expectation)
{
    struct optimum optimum = {
        .function = expectation->nest->function,
        .flops = expectation->flops,
        .accesses = expectation->loads + expectation->stores,
        .elements = expectation->bytes / (expectation->nest->single ? 4 : 8),
        .single = expectation->nest->single,
        .order = expectation->best_order,
        .order_line = expectation->order_line,
        .interchange = expectation->interchange,
        .tiled = expectation->tiled,
        .carried = expectation->carried,
        .level_count = expectation->level_count,
    };
    for (size_t index = 0; index < expectation->level_count; index++) {
        const struct expected_level *level = &expectation->levels[index];
        // A nest that can't be reordered safely can't be held to a better order.
        double ordered =
            expectation->carried[0] != '\0' ? level->reordered_misses : level->expected_misses;
        optimum.levels[index] = (struct optimum_level){
            .name = level->name,
            .line_bytes = level->cache.line_bytes,
            .fits = level->basis == BASIS_FITS,
            .ordered_misses = fmax(ordered, 1),
            .least_misses = fmax(fmin(ordered, level->tiled_misses), 1),
            .tile = level->tile,
        };
    }
    return optimum;
}
