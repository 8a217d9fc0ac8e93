#include "expect/misses/footprint.h"

#include <math.h>

#include "base/numbers.h"
#include "expect/misses/lattice.h"

#define LEAST_DRAWS 16
#define USUAL_DRAWS 512
#define MOST_DRAWS 16384

typedef ARRAY(struct lattice) lattice_list;

static const struct nest_access *access_of(const struct lattice *lattice)
{
    return &lattice->nest->nodes.items[lattice->node].access;
}

static bool can_meet(const struct lattice *a, const struct lattice *b)
{
    return access_of(a)->stream == access_of(b)->stream &&
           a->start < b->start + b->span + a->line_bytes &&
           b->start < a->start + a->span + a->line_bytes;
}

// The share of a lattice's box that it touches and no earlier one does. It is exact when that is
// all or none, and else found by drawing lines.
static double fresh_share(const struct lattice *lattice, const struct lattice *first)
{
    bool alone = !lattice->ragged;
    for (const struct lattice *other = first; other < lattice; other++) {
        alone &= !can_meet(lattice, other);
    }
    if (alone) {
        return 1;
    }
    double wanted = CLAMP(2 * lattice->lines, LEAST_DRAWS, USUAL_DRAWS);
    double most = CLAMP(2 * lattice->lines, LEAST_DRAWS, MOST_DRAWS);
    size_t draws = 0;
    double held = 0;
    double fresh = 0;
    // A thin band takes more draws to hit.
    while ((double)draws < wanted || (held < wanted / 4 && (double)draws < most)) {
        double line = lattice_draw(lattice, draws++);
        bool is_fresh = !lattice->ragged || lattice_holds(lattice, line);
        held += is_fresh;
        for (const struct lattice *other = lattice; is_fresh && other-- > first;) {
            is_fresh = !can_meet(lattice, other) || !lattice_holds(other, line);
        }
        fresh += is_fresh;
    }
    return fresh / (double)draws;
}

static double packed_share(const struct lattice *lattice)
{
    size_t loops[MOST_DEPTH] = {0};
    nest_loops_around(lattice->nest, lattice->node, loops);
    double used = lattice->line_bytes;
    for (int depth = 0; depth < lattice->first_free; depth++) {
        double stride = fabs(access_of(lattice)->strides[depth]) *
                        lattice->nest->nodes.items[loops[depth]].loop.step;
        used = stride > 0 ? fmin(used, fmax(stride, lattice->run_bytes)) : used;
    }
    return used / lattice->line_bytes;
}

static bool is_crowded(const struct lattice *lattice, double lines,
                       const struct expect_cache *cache)
{
    if (cache->ways == 0 || lattice->row_count == 0) {
        return false;
    }
    uint64_t period = greatest_common_divisor(lattice->pitch, cache->bytes / (uint64_t)cache->ways);
    double reach = lattice->run_lines * lattice->line_bytes / (double)period;
    return reach < 1 && lines * lattice->line_bytes > reach * (double)cache->bytes;
}

// How much of the outermost free loop passes until another access comes to the same lines. 0 if
// none does, or if one does at once.
static double lag_share(const struct lattice *lattice, const lattice_list *lattices)
{
    const struct lattice_axis *outer = &lattice->axes[MAXIMUM(lattice->axis_count - 1, 0)];
    if (lattice->axis_count == 0 || outer->depth != lattice->first_free) {
        return 0;
    }
    double lag = INFINITY;
    ARRAY_EACH (other, *lattices) {
        if (other->start > lattice->start && can_meet(lattice, other) &&
            lattice_is_parallel(lattice, other)) {
            lag = fmin(lag, (other->start - lattice->start) / outer->stride);
        }
    }
    return lag >= 2 && lag < outer->count ? lag / outer->count : 0;
}

static void lattices_find(lattice_list *lattices, const struct footprint_query *query, size_t top,
                          enum footprint_part part, const struct bounds *indices)
{
    const struct nest_node *nodes = query->nest->nodes.items;
    int first_free = nodes[top].depth + (part != PART_WHOLE);
    for (size_t node = top + 1; node < nodes[top].end; node++) {
        struct lattice lattice;
        if (nodes[node].kind != NODE_ACCESS || nodes[node].runs == 0 ||
            (part == PART_STATEMENTS && nodes[node].depth > first_free) ||
            !lattice_init(&lattice, query->nest, node, top, first_free, indices,
                          query->cache->line_bytes)) {
            continue;
        }
        bool is_new = true;
        ARRAY_EACH (other, *lattices) {
            is_new &= other->start != lattice.start || !can_meet(&lattice, other) ||
                      !lattice_is_parallel(&lattice, other);
        }
        if (is_new) {
            ARRAY_PUSH(*lattices, lattice);
        }
    }
}

void footprint_find(struct footprint *footprint, const struct footprint_query *query, size_t node,
                    enum footprint_part part, const struct bounds *indices)
{
    *footprint = (struct footprint){0};
    lattice_list lattices = {0};
    lattices_find(&lattices, query, node, part, indices);
    ARRAY_EACH (lattice, lattices) {
        size_t stream = access_of(lattice)->stream;
        double lines = lattice->lines * fresh_share(lattice, lattices.items);
        footprint->crowded |= (stream_set)is_crowded(lattice, lines, query->cache) << stream;
        lines *= query->packed ? packed_share(lattice) : 1;
        footprint->lines[stream] += lines;
        footprint->bytes += lines * lattice->line_bytes;
    }
    ARRAY_EACH (lattice, lattices) {
        double lag = lattice->ragged ? 0 : lag_share(lattice, &lattices);
        if (lag * footprint->bytes > (double)query->cache->bytes) {
            footprint->lost_lines[access_of(lattice)->stream] +=
                lattice->lines * (1 - lag) * (query->packed ? packed_share(lattice) : 1);
        }
    }
    ARRAY_FREE(lattices);
}
