#include "expect/expectation.h"

#include <math.h>
#include <string.h>

#include "expect/misses/band.h"
#include "expect/misses/misses.h"

#define LOOP_WEIGHT 10

// Colder streams that together add less than this share are left out of the hot stream's misses.
#define NEGLIGIBLE 0.04
#define LEAST_TILING_GAIN 1.2

double expectation_intensity(const struct expectation *expectation, size_t level, double misses)
{
    return expectation->flops / (misses * expectation->levels[level].cache.line_bytes);
}

// Each loop weighs ten times the one around it, and hotness is the product of the weights of the
// indices used. The outermost weighs 1, so ties go to the access that uses more indices.
static void heat_add(struct expected_stream *stream, const struct nest_node *node)
{
    double hotness = 1;
    int indices = 0;
    for (int depth = 0; depth < node->depth; depth++) {
        if (node->access.strides[depth] != 0) {
            hotness *= pow(LOOP_WEIGHT, depth);
            indices++;
        }
    }
    if (hotness > stream->hotness || (hotness == stream->hotness && indices > stream->indices)) {
        stream->hotness = hotness;
        stream->indices = indices;
    }
}

static int heat_compare(const struct expected_stream *a, const struct expected_stream *b)
{
    return a->hotness != b->hotness ? ORDER(b->hotness, a->hotness) : ORDER(b->indices, a->indices);
}

static int stream_compare(const void *left, const void *right)
{
    const struct expected_stream *a = left;
    const struct expected_stream *b = right;
    int order = heat_compare(a, b);
    order = order != 0 ? order : ORDER(b->loads, a->loads);
    return order != 0 ? order : ORDER(a->number, b->number);
}

static void work_count(struct expectation *expectation)
{
    ARRAY_EACH (node, expectation->nest->nodes) {
        if (node->kind == NODE_ARITHMETIC) {
            expectation->flops += node->flops * node->runs;
        } else if (node->kind == NODE_ACCESS && node->runs > 0) {
            struct expected_stream *stream = &expectation->streams.items[node->access.stream];
            heat_add(stream, node);
            stream->loads += node->access.writes ? 0 : node->runs;
            expectation->loads += node->access.writes ? 0 : node->runs;
            expectation->stores += node->access.writes ? node->runs : 0;
            expectation->iterations = fmax(expectation->iterations, round(node->runs));
        }
    }
    expectation->flops = round(expectation->flops);
}

// Returns the streams that are as hot as any.
static stream_set streams_find(struct expectation *expectation, const struct expect_cache *cache)
{
    const struct nest *nest = expectation->nest;
    struct footprint all;
    footprint_find(&all, &(struct footprint_query){nest, cache, false}, 0, PART_WHOLE,
                   (struct bounds[MOST_DEPTH]){0});
    expectation->bytes = round(all.bytes);
    for (size_t number = 0; number < nest->streams.count; number++) {
        struct expected_stream stream = {.number = number,
                                         .bytes = round(all.lines[number]) * cache->line_bytes};
        memcpy(stream.name, nest->streams.items[number].name, sizeof stream.name);
        ARRAY_PUSH(expectation->streams, stream);
    }
    work_count(expectation);
    ARRAY_SORT(expectation->streams, stream_compare);
    while (expectation->streams.count > 0 && ARRAY_LAST(expectation->streams).hotness == 0) {
        expectation->streams.count--; // it is never reached
    }
    stream_set hot = 0;
    ARRAY_EACH (stream, expectation->streams) {
        hot |= (stream_set)(heat_compare(stream, expectation->streams.items) == 0)
               << stream->number;
    }
    return hot;
}

static void order_write(char *text, const struct band *band)
{
    for (int index = 0; index < band->count; index++) {
        size_t used = strlen(text);
        snprintf(text + used, ORDER_TEXT_SIZE - used, "%s%s", index > 0 ? ", " : "",
                 band->loops[index].index);
    }
}

static void best_find(struct expected_level *level, const struct expectation *expectation,
                      const struct band *band, stream_set hot)
{
    const struct expect_cache *cache = &level->cache;
    struct misses best = misses_at_best(expectation->nest, cache, hot);
    double hot_misses = 0;
    for (size_t stream = 0; stream < expectation->nest->streams.count; stream++) {
        hot_misses += hot >> stream & 1 ? best.streams[stream] : 0;
    }
    level->borderline = best.borderline;
    level->compulsory_misses = round(expectation->bytes / cache->line_bytes);
    if (expectation->bytes <= (double)cache->bytes) {
        level->basis = BASIS_FITS;
    } else if (best.total <= level->compulsory_misses * (1 + NEGLIGIBLE)) {
        level->basis = BASIS_ONCE;
    } else if (band->tiled &&
               2 * best.total <
                   band_misses(band, &(struct expect_cache){cache->bytes, cache->line_bytes, 0})) {
        level->basis = BASIS_TILED;
    } else {
        level->basis = BASIS_HOT_STREAM;
        best.total = best.total <= hot_misses * (1 + NEGLIGIBLE) ? hot_misses : best.total;
    }
    level->expected_misses = fmax(round(best.total), level->compulsory_misses);
}

// `inner` is the level within, or NULL. What hits there never comes to this one.
static void remedies_find(struct expected_level *level, const struct expected_level *inner,
                          const struct band *band, const struct band *reordered, bool interchange)
{
    const struct expect_cache *cache = &level->cache;
    double written = misses_as_written(band->nest, cache);
    double own = band_misses(band, cache);
    // What lies outside the band misses as before.
    double rest = band->tiled ? 0 : fmax(written - own, 0);
    double share = interchange ? band_misses(reordered, cache) / own : 1;
    level->written_misses = round(written);
    level->reordered_misses =
        fmax(round(rest + (written - rest) * share), level->compulsory_misses);
    if (inner != NULL && inner->cache.line_bytes <= cache->line_bytes) {
        level->written_misses = fmin(level->written_misses, inner->written_misses);
        level->reordered_misses = fmin(level->reordered_misses, inner->reordered_misses);
    }
    level->tiled_misses = level->reordered_misses;
    int side =
        band->carried == NULL && !band->is_partial && band->count > 1 ? band_tile(band, cache) : 0;
    if (side > 1) {
        double misses = fmax(band_tiled_misses(band, cache, side) + rest, level->compulsory_misses);
        if (misses * LEAST_TILING_GAIN < level->reordered_misses) {
            level->tile = side;
            level->tiled_misses = round(misses);
        }
    }
}

void expectation_find(struct expectation *expectation, const struct nest *nest,
                      const struct expect_cache *caches, size_t cache_count, note_list *warnings)
{
    *expectation = (struct expectation){.nest = nest, .level_count = cache_count};
    stream_set hot = streams_find(expectation, caches);
    struct band band = band_find(nest, caches, cache_count);
    expectation->order_line = band.count > 0 ? band.line : nest->line;
    struct band reordered = band.tiled ? band : band_reorder(&band, caches, cache_count);
    order_write(expectation->order, &band);
    order_write(expectation->best_order, &reordered);
    expectation->interchange = strcmp(expectation->order, expectation->best_order) != 0;
    expectation->tiled = band.tiled;
    snprintf(expectation->carried, sizeof expectation->carried, "%s",
             band.carried != NULL ? band.carried : "");

    for (size_t index = 0; index < cache_count; index++) {
        struct expected_level *level = &expectation->levels[index];
        snprintf(level->name, sizeof level->name, "L%c", (char)('1' + index));
        level->cache = caches[index];
        best_find(level, expectation, &band, hot);
        remedies_find(level, index > 0 ? level - 1 : NULL, &band, &reordered,
                      expectation->interchange);
        level->expected_intensity =
            expectation_intensity(expectation, index, level->expected_misses);
        level->tiled_intensity = expectation_intensity(expectation, index, level->tiled_misses);
        if (level->borderline) {
            notes_add(warnings,
                      "What the nest uses again is about as large as %s, so its real misses there "
                      "may be far from the expected ones, either way.",
                      level->name);
        }
    }
}

void expectation_free(struct expectation *expectation)
{
    ARRAY_FREE(expectation->streams);
}
