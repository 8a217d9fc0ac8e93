#include "store/embedded/upkeep/pile.h"

#include "store/common/pour.h"

#define ENTRY_WEIGHT 48 // what interning adds to each
#define FRAME_WEIGHT (ENTRY_WEIGHT + sizeof(struct frame))

struct pile *pile_new(enum block_kind kind, const struct strand *strand)
{
    struct pile *pile = NEW(struct pile, 1);
    pile->kind = kind;
    pile->strand = strand;
    dictionary_init(&pile->dictionary);
    pile->table = strand_new_table(strand, &pile->dictionary);
    return pile;
}

void pile_free(struct pile *pile)
{
    sample_table_free(pile->table);
    dictionary_free(&pile->dictionary);
    ARRAY_FREE(pile->inputs);
    ARRAY_FREE(pile->parts);
    timeline_free(&pile->timeline);
    ARRAY_FREE(pile->spans.resources);
    ARRAY_FREE(pile->spans.spans);
    assembly_free(&pile->assembly);
    intern_free(&pile->sum_ids);
    ARRAY_FREE(pile->sum_rows);
    free(pile);
}

// The first block is mostly the hour so far, which mustn't be in memory twice. So the table takes
// over its rows' room, and writes each row over the one that it was made from.
static void take_over_rows(struct pile *pile, struct rows *rows)
{
    struct sample_table *table = pile->table;
    size_t expected = MAXIMUM(pile->expected_rows / cargo_row_weight(table), rows->count);
    table->rows.items = rows->items;
    table->rows.capacity = rows->count;
    ARRAY_RESERVE(table->rows, expected);
    rows->items = table->rows.items;
    ARRAY_EACH (column, table->columns) {
        ARRAY_RESERVE(column->values, expected);
    }
}

static void add_samples(struct pile *pile, struct segment *segment)
{
    struct rows *rows = &segment->tables[TABLE_ROWS];
    bool is_first = pile->table->rows.items == NULL;
    if (is_first) {
        take_over_rows(pile, rows);
    }
    struct listing listing = listing_open(segment);
    listed_rows_copy(&listing, 0, rows->count, pile->table);
    listing_close(&listing);
    if (is_first) {
        *rows = (struct rows){0};
    }
}

static void add_bundle(struct pile *pile, struct bundle *bundle)
{
    struct part passed = {0};
    ARRAY_EACH (part, bundle->parts) {
        ARRAY_PUSH(pile->parts, *part);
        bundle_take_timeline(bundle, part, &passed, &pile->timeline);
    }
    if (pile->kind == KIND_SAMPLES) {
        add_samples(pile, &bundle->segment);
    } else if (pile->kind == KIND_SPANS) {
        assembly_add(&pile->assembly, &bundle->segment, &pile->spans);
    }
}

enum load pile_add(struct pile *pile, struct snapshot *snapshot, const struct block *block)
{
    struct bundle bundle;
    enum load load = snapshot_load(snapshot, block, &pile->dictionary, &bundle);
    if (load == LOAD_DONE) {
        ARRAY_PUSH(pile->inputs, *block);
        if (pile->kind == KIND_SUMS) {
            pile_add_sums(pile, block, &bundle);
        } else {
            add_bundle(pile, &bundle);
        }
    }
    bundle_free(&bundle);
    return load;
}

static struct cargo cargo_of(const struct pile *pile)
{
    return (struct cargo){pile->kind,  &pile->dictionary, pile->parts.items, pile->parts.count,
                          pile->table, &pile->timeline,   &pile->spans,      pile->table};
}

size_t pile_rows(const struct pile *pile)
{
    struct cargo cargo = cargo_of(pile);
    return cargo_rows(&cargo);
}

static size_t weigh_entries(const struct intern_table *table, size_t *weighed)
{
    size_t weight = 0;
    for (; *weighed < table->entries.count; ++*weighed) {
        weight += ENTRY_WEIGHT + table->entries.items[*weighed].size;
    }
    return weight;
}

size_t pile_weigh(struct pile *pile)
{
    pile->weight += weigh_entries(&pile->dictionary.strings, &pile->weighed_strings) +
                    weigh_entries(&pile->dictionary.stacks, &pile->weighed_stacks);
    return pile->weight + pile->dictionary.frames.entries.count * FRAME_WEIGHT;
}

// The store goes by the parts. This is for whoever reads the segment as a file.
static void describe_source(struct pile *pile)
{
    struct sample_source *facts = &pile->table->facts;
    size_t preferred = strand_find_type(pile->strand, pile->strand->default_type);
    *facts = (struct sample_source){.wall_clock = true,
                                    .has_start = true,
                                    .default_type = preferred != SIZE_MAX ? preferred : 0};
    ARRAY_EACH (part, pile->parts) {
        struct interval own = {part->start, part->start + part->span};
        facts->watched = part == pile->parts.items ? own : interval_join(facts->watched, own);
        facts->length += MINIMUM(part->span - part->gaps, INT64_MAX - facts->length);
    }
}

bool pile_seal(struct pile *pile, struct embedded *store, struct place place, struct draft *draft,
               struct error *error)
{
    struct block *block = &draft->block;
    block->place = place;
    block->flags |= pile->lacks_labels ? BLOCK_LACKS_LABELS : 0;
    ARRAY_EACH (input, pile->inputs) {
        block->extent = input == pile->inputs.items ? input->extent
                                                    : interval_join(block->extent, input->extent);
    }
    describe_source(pile);
    struct cargo cargo = cargo_of(pile);
    return draft_seal(draft, store, &cargo, error);
}
