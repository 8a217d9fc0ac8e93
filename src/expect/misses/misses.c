#include "expect/misses/misses.h"

#define SAMPLING_BUDGET 400

// Between these shares of a cache, some sets overflow and others don't.
#define BORDER_LOW 0.9
#define BORDER_HIGH 1.15

struct walk {
    struct footprint_query query;
    stream_set cold;
    struct bounds indices[MOST_DEPTH];
    struct misses misses;
};

static bool holds_only_innermost_loops(const struct nest *nest, size_t loop)
{
    const struct nest_node *nodes = nest->nodes.items;
    for (size_t node = loop + 1; node < nodes[loop].end; node++) {
        if (nodes[node].depth > nodes[loop].depth + 2) {
            return false;
        }
    }
    return true;
}

// The streams whose lines stay from one iteration of the loop to the next.
static stream_set survivors(const struct walk *walk, size_t loop, const struct footprint *iteration)
{
    if (iteration->bytes <= (double)walk->query.cache->bytes) {
        return walk->query.packed ? ~(stream_set)0 : ~iteration->crowded;
    }
    return holds_only_innermost_loops(walk->query.nest, loop) ? walk->cold : 0;
}

static void loop_walk(struct walk *walk, size_t loop, stream_set open, double weight,
                      double budget);

// NOLINTBEGIN(misc-no-recursion): as deep as the nest
static void children_walk(struct walk *walk, size_t node, stream_set open, double weight,
                          double budget)
{
    const struct nest *nest = walk->query.nest;
    NEST_EACH_CHILD (child, nest, node) {
        enum node_kind kind = nest->nodes.items[child].kind;
        if (kind == NODE_LOOP) {
            loop_walk(walk, child, open, weight, budget);
        } else if (kind == NODE_GUARD && nest_guard_can_hold(nest, child, walk->indices)) {
            children_walk(walk, child, open, weight, budget);
        }
    }
}

// Adds the misses of the `open` streams: those that no outer loop has accounted for.
static void loop_walk(struct walk *walk, size_t loop, stream_set open, double weight, double budget)
{
    const struct nest *nest = walk->query.nest;
    struct sampling sampling = nest_loop_sampling(nest, loop, walk->indices, budget);
    struct footprint whole;
    footprint_find(&whole, &walk->query, loop, PART_WHOLE, walk->indices);
    double near_size = 0;
    for (size_t pick = 0; pick < sampling.count; pick++) {
        struct iteration iteration = sampling_pick(&sampling, pick);
        walk->indices[nest->nodes.items[loop].depth] = iteration.index;
        struct footprint part;
        footprint_find(&part, &walk->query, loop, PART_ITERATION, walk->indices);
        double fullness = part.bytes / (double)walk->query.cache->bytes;
        bool has_reuse = whole.bytes < BORDER_LOW * part.bytes * sampling.trips;
        near_size +=
            has_reuse && fullness > BORDER_LOW && fullness < BORDER_HIGH ? iteration.weight : 0;

        stream_set kept = open & survivors(walk, loop, &part);
        if (kept != open) {
            footprint_find(&part, &walk->query, loop, PART_STATEMENTS, walk->indices);
            children_walk(walk, loop, open & ~kept, weight * iteration.weight, sampling.budget);
        }
        for (size_t stream = 0; stream < nest->streams.count; stream++) {
            double once = (whole.lines[stream] + whole.lost_lines[stream]) / sampling.trips;
            double lines = kept >> stream & 1 ? once : part.lines[stream];
            walk->misses.streams[stream] +=
                open >> stream & 1 ? lines * weight * iteration.weight : 0;
        }
    }
    walk->misses.borderline |= near_size > sampling.trips / 2;
}
// NOLINTEND(misc-no-recursion)

static struct misses nest_walk(struct walk walk)
{
    struct footprint all;
    footprint_find(&all, &walk.query, 0, PART_WHOLE, walk.indices);
    stream_set open = walk.query.packed ? 0 : all.crowded;
    open = all.bytes > (double)walk.query.cache->bytes ? ~(stream_set)0 : open;
    if (open != 0) {
        children_walk(&walk, 0, open, 1, SAMPLING_BUDGET);
    }
    for (size_t stream = 0; stream < walk.query.nest->streams.count; stream++) {
        walk.misses.streams[stream] = MAXIMUM(walk.misses.streams[stream], all.lines[stream]);
        walk.misses.total += walk.misses.streams[stream];
    }
    return walk.misses;
}

double misses_as_written(const struct nest *nest, const struct expect_cache *cache)
{
    return nest_walk((struct walk){.query = {nest, cache, false}}).total;
}

struct misses misses_at_best(const struct nest *nest, const struct expect_cache *cache,
                             stream_set hot)
{
    return nest_walk((struct walk){.query = {nest, cache, true}, .cold = ~hot});
}
