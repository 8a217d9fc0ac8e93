#include "expect/misses/band.h"

#include <math.h>
#include <string.h>

#include "expect/misses/misses.h"

#define MOST_PERMUTED 4 // the inner loops whose every order is tried
#define CLEAR_GAIN 1.5
#define MOST_TILE (1 << 20)
#define LEAST_BUSY_SHARE 0.25
#define ALIGNED_TRIPS 64 // so many elements of any size are whole lines

// Whether the access is in the busiest statement's loop, or in one around that.
static bool is_in_band(const struct band *band, size_t node)
{
    const struct nest_node *nodes = band->nest->nodes.items;
    if (nodes[node].kind != NODE_ACCESS || nodes[node].runs == 0 ||
        nodes[node].depth <= band->outside) {
        return false;
    }
    size_t loops[MOST_DEPTH] = {0};
    nest_loops_around(band->nest, node, loops);
    size_t loop = loops[nodes[node].depth - 1];
    return loop < band->body && band->body < nodes[loop].end;
}

// Whether in every access the loop at `outer` moves `factor` times as far as that at `inner`.
static bool strides_match(const struct band *band, int outer, int inner, double factor)
{
    for (size_t node = 0; node < band->nest->nodes.count; node++) {
        const double *strides = band->nest->nodes.items[node].access.strides;
        if (is_in_band(band, node) && strides[outer] != factor * strides[inner]) {
            return false;
        }
    }
    return true;
}

// Whether one iteration of the band may read what another writes.
static bool accesses_cross(const struct band *band, const struct nest_access *write,
                           const struct nest_access *read)
{
    double distance = fabs(write->offset - read->offset);
    double reach = 0;
    // What is left once the copies in an unrolled body are allowed for.
    double within_step = distance;
    for (int index = 0; index < band->count; index++) {
        const struct band_loop *loop = &band->loops[index];
        double stride = fabs(write->strides[loop->depth]);
        if (write->strides[loop->depth] != read->strides[loop->depth]) {
            return true;
        }
        reach += stride * loop->step * (loop->trips - 1);
        if (within_step < stride * loop->step && loop->width > 1) {
            within_step = fmod(within_step, stride);
        }
    }

    for (int depth = 0; depth < band->outside; depth++) {
        if (write->strides[depth] != read->strides[depth]) {
            return true;
        }
    }
    return within_step != 0 && distance <= reach;
}

static const char *carried_find(const struct band *band)
{
    const struct nest_node *nodes = band->nest->nodes.items;
    for (size_t write = 0; write < band->nest->nodes.count; write++) {
        const struct nest_access *a = &nodes[write].access;
        for (size_t read = 0;
             is_in_band(band, write) && a->writes && read < band->nest->nodes.count; read++) {
            const struct nest_access *b = &nodes[read].access;
            if (is_in_band(band, read) && !b->writes && b->stream == a->stream &&
                accesses_cross(band, a, b)) {
                return band->nest->streams.items[a->stream].name;
            }
        }
    }
    return NULL;
}

static bool leaves_a_stream_out(const struct band *band, size_t outermost)
{
    const struct nest_node *nodes = band->nest->nodes.items;
    stream_set all = 0;
    stream_set inside = 0;
    for (size_t node = outermost; node < nodes[outermost].end; node++) {
        if (nodes[node].kind == NODE_ACCESS && nodes[node].runs > 0) {
            all |= (stream_set)1 << nodes[node].access.stream;
            inside |= (stream_set)is_in_band(band, node) << nodes[node].access.stream;
        }
    }
    return all != inside;
}

// Folds into `inner` an earlier loop that steps over its tiles, as ii does in a[ii * TILE + i].
static void tile_loop_fold(struct band *band, struct band_loop *inner)
{
    for (int index = 0; index < band->count; index++) {
        struct band_loop *outer = &band->loops[index];
        double factor = inner->trips * inner->step / outer->step;
        if (outer->depth + 1 < inner->depth &&
            strides_match(band, outer->depth, inner->depth, factor)) {
            inner->trips *= outer->trips;
            memmove(outer, outer + 1, (size_t)(--band->count - index) * sizeof *outer);
            band->tiled = true;
            return;
        }
    }
}

static void band_init(struct band *band, const struct nest *nest, size_t body)
{
    *band = (struct band){.nest = nest, .body = body};
    const struct nest_node *nodes = nest->nodes.items;
    size_t loops[MOST_DEPTH] = {0};
    nest_loops_around(nest, band->body, loops);
    struct bounds indices[MOST_DEPTH] = {0};
    uint32_t starts = 0;
    for (int depth = 0; depth < nodes[band->body].depth; depth++) {
        indices[depth] = nest_loop_bounds(nest, loops[depth], indices);
        starts |= nest->formulas.items[nodes[loops[depth]].loop.low].indices &
                  nest->formulas.items[nodes[loops[depth]].loop.high].indices;
    }
    for (int depth = 0; depth < nodes[band->body].depth; depth++) {
        const struct nest_loop *loop = &nodes[loops[depth]].loop;
        struct band_loop inner = {loop->index, indices[depth].low,
                                  loop->step,  nest_loop_trips(nest, loops[depth], indices[depth]),
                                  depth,       loop->is_pointer ? 1 : loop->step};
        if (!strides_match(band, depth, depth, 0)) {
            tile_loop_fold(band, &inner);
            band->loops[band->count++] = inner;
        } else if (starts >> depth & 1) {
            band->tiled = true;
        } else {
            band->count = 0; // no loop may cross one that repeats the rest
            band->outside = depth + 1;
        }
    }
    band->repeats = nodes[band->body].runs;
    for (int index = 0; index < band->count; index++) {
        band->repeats /= band->loops[index].trips;
    }
    band->carried = carried_find(band);
    if (band->count > 0) {
        band->is_partial = leaves_a_stream_out(band, loops[band->loops[0].depth]);
        band->line = nodes[loops[band->outside]].line;
    }
}

// It borrows the streams, so nest_free() isn't for it.
static struct nest band_nest_new(const struct band *band)
{
    struct nest nest = {.streams = band->nest->streams};
    ARRAY_PUSH(nest.nodes, (struct nest_node){.kind = NODE_GUARD,
                                              .condition = formula_constant(&nest.formulas, 1)});
    for (int depth = 0; depth < band->count; depth++) {
        const struct band_loop *loop = &band->loops[depth];
        struct nest_node node = {.kind = NODE_LOOP, .parent = (size_t)depth, .depth = depth};
        node.loop.low = formula_constant(&nest.formulas, loop->low);
        node.loop.high =
            formula_constant(&nest.formulas, loop->low + (loop->trips - 1) * loop->step);
        node.loop.step = loop->step;
        ARRAY_PUSH(nest.nodes, node);
    }
    for (size_t index = 0; index < band->nest->nodes.count; index++) {
        if (is_in_band(band, index)) {
            struct nest_node node = band->nest->nodes.items[index];
            const double *strides = band->nest->nodes.items[index].access.strides;
            for (int depth = 0; depth < band->count; depth++) {
                node.access.strides[depth] = strides[band->loops[depth].depth];
            }
            node.parent = (size_t)band->count;
            node.depth = band->count;
            node.end = nest.nodes.count + 1;
            ARRAY_PUSH(nest.nodes, node);
        }
    }
    for (int depth = 0; depth <= band->count; depth++) {
        nest.nodes.items[depth].end = nest.nodes.count;
    }
    return nest;
}

static void band_nest_free(struct nest *nest)
{
    ARRAY_FREE(nest->formulas);
    ARRAY_FREE(nest->nodes);
}

double band_misses(const struct band *band, const struct expect_cache *cache)
{
    struct nest nest = band_nest_new(band);
    double misses = misses_as_written(&nest, cache);
    band_nest_free(&nest);
    return misses * band->repeats;
}

static double band_cost(const struct band *band, const struct expect_cache *caches, size_t count)
{
    double cost = 0;
    for (size_t level = 0; level < count; level++) {
        cost += band_misses(band, &caches[level]);
    }
    return cost;
}

struct band band_find(const struct nest *nest, const struct expect_cache *caches, size_t count)
{
    const struct nest_node *nodes = nest->nodes.items;
    size_t busiest = 0;
    for (size_t node = 0; node < nest->nodes.count; node++) {
        if (nodes[node].kind == NODE_ACCESS && nodes[node].runs > nodes[busiest].runs) {
            busiest = node;
        }
    }
    struct band worst;
    band_init(&worst, nest, busiest);
    double most = band_cost(&worst, caches, count);
    size_t tried = nodes[busiest].parent;
    for (size_t node = 0; node < nest->nodes.count; node++) {
        if (nodes[node].kind != NODE_ACCESS || nodes[node].parent == tried ||
            nodes[node].runs < LEAST_BUSY_SHARE * nodes[busiest].runs) {
            continue;
        }
        tried = nodes[node].parent;
        struct band band;
        band_init(&band, nest, node);
        double cost = band.count > 1 ? band_cost(&band, caches, count) : 0;
        if (cost > CLEAR_GAIN * most) {
            worst = band;
            most = cost;
        }
    }
    return worst;
}

// How many accesses the innermost loop takes to another line at every iteration.
static int band_jumps(const struct band *band, double line_bytes)
{
    const struct band_loop *inner = &band->loops[band->count - 1];
    int jumps = 0;
    for (size_t node = 0; node < band->nest->nodes.count; node++) {
        const double *strides = band->nest->nodes.items[node].access.strides;
        jumps += is_in_band(band, node) && fabs(strides[inner->depth]) >= line_bytes;
    }
    return jumps;
}

static void loop_move(struct band *band, int from, int to)
{
    struct band_loop loop = band->loops[from];
    memmove(&band->loops[from], &band->loops[from + 1], (size_t)(to - from) * sizeof loop);
    band->loops[to] = loop;
}

struct band band_reorder(const struct band *band, const struct expect_cache *caches, size_t count)
{
    if (band->carried != NULL || band->count < 2) {
        return *band;
    }
    int orders = 1;
    for (int placed = 0; placed < MINIMUM(band->count, MOST_PERMUTED) - 1; placed++) {
        orders *= placed == 0 ? band->count : MINIMUM(band->count, MOST_PERMUTED) - placed;
    }
    struct band best = *band;
    double written = band_cost(band, caches, count);
    double least = written;
    int most_jumps = band_jumps(band, caches->line_bytes);
    for (int order = 1; order < orders; order++) {
        // The digits of `order` say which loop goes innermost, which next, and so on.
        struct band tried = *band;
        for (int digits = order, placed = 0; digits > 0; placed++) {
            int choices = placed == 0 ? band->count : MINIMUM(band->count, MOST_PERMUTED) - placed;
            int place = band->count - 1 - placed;
            loop_move(&tried, place - digits % choices, place);
            digits /= choices;
        }
        double cost = band_cost(&tried, caches, count);
        if (cost * CLEAR_GAIN < written && cost < 0.98 * least &&
            band_jumps(&tried, caches->line_bytes) <= most_jumps) {
            best = tried;
            least = cost;
        }
    }
    return best;
}

// An unrolled loop crosses a tile in fewer iterations.
static double tile_trips(const struct band *band, int index, int side)
{
    const struct band_loop *loop = &band->loops[index];
    return CLAMP(floor(side / loop->width), 1, loop->trips);
}

// The bytes of one tile, or with `through` not -1, of a row of tiles along that loop. It lies off
// the diagonal, where a[i][k] and a[j][k] would be one block.
static double tile_bytes(const struct band *band, const struct expect_cache *cache, int side,
                         int through)
{
    struct band tile = *band;
    for (int index = 0; index < tile.count; index++) {
        struct band_loop *loop = &tile.loops[index];
        if (index != through) {
            double trips = tile_trips(band, index, side);
            double shifts = fmin(index * ceil(trips / ALIGNED_TRIPS),
                                 floor((loop->trips - trips) / ALIGNED_TRIPS));
            loop->low += shifts * ALIGNED_TRIPS * loop->step;
            loop->trips = trips;
        }
    }
    struct nest nest = band_nest_new(&tile);
    struct footprint footprint;
    footprint_find(&footprint, &(struct footprint_query){&nest, cache, false}, 0, PART_WHOLE,
                   (struct bounds[MOST_DEPTH]){0});
    band_nest_free(&nest);
    return footprint.bytes;
}

int band_tile(const struct band *band, const struct expect_cache *cache)
{
    int side = 0;
    for (int more = MOST_TILE; more > 0; more /= 2) {
        side += tile_bytes(band, cache, side + more, -1) <= (double)cache->bytes ? more : 0;
    }
    double element = fmin(band->nest->nodes.items[band->body].access.bytes, sizeof(double));
    int per_line = (int)(cache->line_bytes / element);
    return side >= per_line ? side - side % per_line : side;
}

// Successive tiles share what the innermost loop over tiles doesn't move. Any loop may be that one.
double band_tiled_misses(const struct band *band, const struct expect_cache *cache, int side)
{
    double least = INFINITY;
    for (int through = 0; through < band->count; through++) {
        double misses = tile_bytes(band, cache, side, through) / cache->line_bytes;
        for (int index = 0; index < band->count; index++) {
            misses *=
                index != through ? band->loops[index].trips / tile_trips(band, index, side) : 1;
        }
        least = fmin(least, misses);
    }
    return least * band->repeats;
}
