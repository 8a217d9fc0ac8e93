#include "expect/misses/lattice.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

static int axis_compare(const void *left, const void *right)
{
    const struct lattice_axis *a = left;
    const struct lattice_axis *b = right;
    return a->stride != b->stride ? ORDER(a->stride, b->stride) : ORDER(b->depth, a->depth);
}

// Gives each free loop its bounds, on the way down to `node`. The loops in `pinned` keep their
// indices instead, which must be within them. Returns false if the node can't be reached.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the nest
static bool path_follow(const struct lattice *lattice, size_t node, uint32_t pinned,
                        struct bounds *indices)
{
    const struct nest *nest = lattice->nest;
    const struct nest_node *item = &nest->nodes.items[node];
    if (node != lattice->top && !path_follow(lattice, item->parent, pinned, indices)) {
        return false;
    }
    if (item->kind == NODE_GUARD) {
        return nest_guard_can_hold(nest, node, indices);
    }
    if (item->kind != NODE_LOOP || item->depth < lattice->first_free) {
        return true;
    }
    struct bounds bounds = nest_loop_bounds(nest, node, indices);
    struct bounds *index = &indices[item->depth];
    if (pinned >> item->depth & 1) {
        return index->low >= bounds.low && index->low < bounds.high + item->loop.step;
    }
    *index = bounds;
    return bounds.low <= bounds.high;
}

static uint32_t moving_loops(const struct lattice *lattice)
{
    uint32_t depths = 0;
    for (int axis = 0; axis < lattice->axis_count; axis++) {
        depths |= 1U << lattice->axes[axis].depth;
    }
    return depths;
}

static void axes_find(struct lattice *lattice)
{
    const struct nest *nest = lattice->nest;
    const struct nest_node *item = &nest->nodes.items[lattice->node];
    size_t loops[MOST_DEPTH] = {0};
    nest_loops_around(nest, lattice->node, loops);
    lattice->start = item->access.offset;
    lattice->span = item->access.bytes;
    for (int depth = 0; depth < item->depth; depth++) {
        double stride = item->access.strides[depth];
        struct bounds bounds = lattice->indices[depth];
        lattice->start += stride * (stride > 0 ? bounds.low : bounds.high);
        lattice->span += fabs(stride) * (bounds.high - bounds.low);
        if (stride != 0 && bounds.high > bounds.low) {
            lattice->axes[lattice->axis_count++] = (struct lattice_axis){
                fmax(round(fabs(stride) * nest->nodes.items[loops[depth]].loop.step), 1),
                nest_loop_trips(nest, loops[depth], bounds),
                depth,
            };
        }
    }
    lattice->start = round(lattice->start);
    qsort(lattice->axes, lattice->axis_count, sizeof *lattice->axes, axis_compare);
}

// Axes that abut or overlap, as a convolution's do, become one.
static void rows_find(struct lattice *lattice)
{
    lattice->run_bytes = lattice->nest->nodes.items[lattice->node].access.bytes;
    for (int index = 0; index < lattice->axis_count; index++) {
        struct lattice_axis axis = lattice->axes[index];
        struct lattice_axis *last = &lattice->rows[MAXIMUM(lattice->row_count - 1, 0)];
        if (lattice->row_count == 0 && axis.stride < lattice->run_bytes + lattice->line_bytes) {
            lattice->run_bytes += (axis.count - 1) * axis.stride;
        } else if (lattice->row_count > 0 && axis.stride <= last->stride * last->count &&
                   fmod(axis.stride, last->stride) == 0) {
            last->count += (axis.count - 1) * axis.stride / last->stride;
        } else {
            lattice->rows[lattice->row_count++] = axis;
            lattice->pitch =
                greatest_common_divisor(lattice->pitch, (uint64_t)fmin(axis.stride, 0x1p62));
        }
    }
}

static double run_lines_at(const struct lattice *lattice, double start)
{
    return floor((start + lattice->run_bytes - 1) / lattice->line_bytes) -
           floor(start / lattice->line_bytes) + 1;
}

static void lines_count(struct lattice *lattice)
{
    // Runs start at each multiple of this within a line, equally often.
    uint64_t line_bytes = (uint64_t)lattice->line_bytes;
    uint64_t shift = greatest_common_divisor(lattice->pitch, line_bytes);
    for (uint64_t offset = 0; offset < line_bytes; offset += shift) {
        lattice->run_lines += run_lines_at(lattice, lattice->start + (double)offset) *
                              (double)shift / lattice->line_bytes;
    }
    lattice->lines = lattice->run_lines;
    for (int row = 0; row < lattice->row_count; row++) {
        lattice->lines *= lattice->rows[row].count;
    }
    lattice->lines = fmin(lattice->lines, ceil(lattice->span / lattice->line_bytes) + 1);
}

bool lattice_init(struct lattice *lattice, const struct nest *nest, size_t node, size_t top,
                  int first_free, const struct bounds *indices, double line_bytes)
{
    *lattice = (struct lattice){
        .nest = nest, .node = node, .top = top, .first_free = first_free, .line_bytes = line_bytes};
    memcpy(lattice->indices, indices, sizeof lattice->indices);
    if (!path_follow(lattice, node, 0, lattice->indices)) {
        return false;
    }
    axes_find(lattice);
    rows_find(lattice);
    lines_count(lattice);
    for (size_t outer = node; outer != top; outer = nest->nodes.items[outer].parent) {
        lattice->ragged |= (nest_node_indices(nest, outer) & moving_loops(lattice)) != 0;
    }
    return true;
}

// Whether the last element that starts at or before `address` ends after `after`.
static bool element_is_near(const struct lattice *lattice, double address, double after)
{
    const struct nest_access *access = &lattice->nest->nodes.items[lattice->node].access;
    double rest = address - lattice->start;
    if (rest < 0) {
        return false;
    }
    struct bounds indices[MOST_DEPTH];
    memcpy(indices, lattice->indices, sizeof indices);
    for (int index = lattice->axis_count - 1; index >= 0; index--) {
        const struct lattice_axis *axis = &lattice->axes[index];
        double trip = fmin(floor(rest / axis->stride), axis->count - 1);
        rest -= trip * axis->stride;
        struct bounds *bounds = &indices[axis->depth];
        double moved = trip * (bounds->high - bounds->low) / (axis->count - 1);
        bounds->low = access->strides[axis->depth] > 0 ? bounds->low + moved : bounds->high - moved;
        bounds->high = bounds->low;
    }
    return address - rest + access->bytes > after &&
           (!lattice->ragged ||
            path_follow(lattice, lattice->node, moving_loops(lattice), indices));
}

bool lattice_holds(const struct lattice *lattice, double line)
{
    double start = line * lattice->line_bytes;
    return element_is_near(lattice, start + lattice->line_bytes - 1, start) ||
           (lattice->ragged && element_is_near(lattice, start, start));
}

// A Kronecker sequence: along each axis, the multiples of another irrational number.
static double spread(size_t draw, int axis)
{
    static const double primes[MOST_DEPTH + 1] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41};
    double position = ((double)draw + 0.5) * sqrt(primes[axis]);
    return position - floor(position);
}

double lattice_draw(const struct lattice *lattice, size_t draw)
{
    double start = lattice->start;
    for (int row = 0; row < lattice->row_count; row++) {
        start +=
            floor(spread(draw, row + 1) * lattice->rows[row].count) * lattice->rows[row].stride;
    }
    return floor(start / lattice->line_bytes) +
           floor(spread(draw, 0) * run_lines_at(lattice, start));
}

bool lattice_is_parallel(const struct lattice *a, const struct lattice *b)
{
    const struct nest_node *nodes = a->nest->nodes.items;
    bool same = a->axis_count == b->axis_count && a->span == b->span && a->ragged == b->ragged &&
                (!a->ragged || nodes[a->node].parent == nodes[b->node].parent);
    for (int axis = 0; same && axis < a->axis_count; axis++) {
        same = a->axes[axis].stride == b->axes[axis].stride &&
               a->axes[axis].count == b->axes[axis].count &&
               (!a->ragged || a->axes[axis].depth == b->axes[axis].depth);
    }
    return same;
}
