// The blobs in the catalog's rows, which no checksum guards. The input is a series' labels, and
// then for each strand its shape and facets, and an upload's totals and stretch.
#include "store/embedded/catalog.h"
#include "pieces.h"
#include "promises.h"
#include "store/common/limits.h"
#include "store/common/pour.h"
#include "store/common/stretches.h"
#include "targets.h"

static struct text take_blob(struct text *input)
{
    return piece_copy(piece_take(input, "\n--blob"));
}

static label_set take_labels(struct text *input)
{
    struct text blob = take_blob(input);
    label_set labels = words_to_labels(blob);
    piece_free(blob);
    return labels;
}

static bool take_shape(struct text *input, struct strand *strand)
{
    struct text blob = take_blob(input);
    bool success = strand_parse(strand, blob);
    piece_free(blob);
    return success;
}

static void take_facets(struct text *input, byte_list *facets)
{
    struct text blob = take_blob(input);
    byte_list merged = {0};
    facets_merge(bytes_text(*facets), blob, &merged);
    facets->count = 0;
    facets_merge(bytes_text(merged), blob, facets);
    REQUIRE(text_same(bytes_text(*facets), bytes_text(merged)));
    ARRAY_FREE(merged);
    piece_free(blob);
}

static void take_numbers(struct text *input, size_t count)
{
    struct text blob = take_blob(input);
    struct catalog catalog = {.path = "catalog"};
    int64_t *numbers = NEW(int64_t, count);
    numbers_unpack(&catalog, blob, numbers, count);
    struct error error = {0};
    if (require_explained(catalog_check(&catalog, &error), &error)) {
        byte_list packed = {0};
        numbers_pack(numbers, count, &packed);
        REQUIRE(packed.count <= blob.size);
        ARRAY_FREE(packed);
    }
    free(numbers);
    piece_free(blob);
}

// As reads and merges use it.
static void use_strand(const struct lineage *lineage, const struct strand *strand)
{
    struct profile *profile = profile_new();
    for (size_t type = 0; type < strand->types.count; type++) {
        REQUIRE(lineage_find_factor(lineage, strand, type, &profile->warnings) >= 0);
        struct pour pour = {lineage, strand, &profile->dictionary, .type = type};
        REQUIRE(pour_describe(&pour).types == &strand->types.items[type]);
    }
    struct sample_table *table = strand_new_table(strand, &profile->dictionary);
    REQUIRE(table->columns.count == strand->types.count);
    sample_table_free(table);
    profile_free(profile);
}

void fuzz_catalog(struct text input)
{
    struct lineage lineage = {.labels = take_labels(&input)};
    lineage.name = labels_format(&lineage.labels);
    byte_list facets = {0};
    bool is_sound = true;
    while (is_sound && input.size > 0 && lineage.strands.count < SHAPE_LIMIT) {
        ARRAY_PUSH(lineage.strands, (struct strand){0});
        is_sound = take_shape(&input, &ARRAY_LAST(lineage.strands));
        take_facets(&input, &facets);
        take_numbers(&input, ARRAY_LAST(lineage.strands).types.count);
        take_numbers(&input, STRETCH_NUMBERS);
    }
    if (is_sound) {
        ARRAY_EACH (strand, lineage.strands) {
            use_strand(&lineage, strand);
        }
        series_list list = {0};
        ARRAY_PUSH(list, lineage_describe(&lineage, NO_EXTENT, bytes_text(facets)));
        series_list_free(&list);
    }
    ARRAY_FREE(facets);
    lineage_free(&lineage);
}
