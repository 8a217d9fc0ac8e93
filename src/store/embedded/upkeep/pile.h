// Blocks of one strand, gathered in memory under one dictionary to become a single block: either
// merged as they are, or summed by stack.
#pragma once

#include "formats/corecast/assembly.h"
#include "store/embedded/change.h"
#include "store/embedded/snapshot.h"

struct pile {
    enum block_kind kind; // of the block to be made
    const struct strand *strand;
    struct dictionary dictionary;
    block_list inputs;
    part_list parts;
    struct sample_table *table;
    size_t expected_rows; // as pile_rows() counts them, so that the table grows only once
    struct timeline timeline;
    struct span_set spans;
    struct assembly assembly; // for the spans' resources

    // For sums.
    struct intern_table sum_ids; // an id is an index in `sum_rows`
    ARRAY(size_t) sum_rows;
    bool lacks_labels;

    // How much of the dictionary has been weighed, and its weight.
    size_t weighed_strings;
    size_t weighed_stacks;
    size_t weight;
};

struct pile *pile_new(enum block_kind kind, const struct strand *strand);
void pile_free(struct pile *pile);

enum load pile_add(struct pile *pile, struct snapshot *snapshot, const struct block *block);

size_t pile_rows(const struct pile *pile);
// About how many bytes its dictionary takes.
size_t pile_weigh(struct pile *pile);

// It must have an input, and is of no use afterwards. Free the draft whatever the result.
bool pile_seal(struct pile *pile, struct embedded *store, struct place place, struct draft *draft,
               struct error *error);

// In sums.c.
void pile_add_sums(struct pile *pile, const struct block *block, const struct bundle *bundle);
