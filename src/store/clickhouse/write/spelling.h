// A word is a frame, a stack or a set of labels, and its id is the hash of its spelling. So writers
// need not agree on anything. Ids in a spelling take 8 bytes, lowest first, and texts end in NUL.
//
//   F  function, file, module; the line in 4 bytes; whether it is inlined, in 1
//   S  the sample's traits in 1 byte; the id of its LABEL_EVENT labels, or 0; its frames' ids
//   L  for each label: its key; then T and a text, or N and a number in 8 bytes
//
// A stack's word has all that samples must share to be summed, so ClickHouse groups by one column.
#pragma once

#include "store/clickhouse/state.h"

enum trait {
    TRAIT_ON_CPU = 1,
    TRAIT_TIMED = 2,
    TRAIT_NO_COUNT = 4,
    TRAIT_NO_DURATION = 8,
};

uint64_t spelling_hash(struct text spelling);

// Rows for a dictionary's table, and the marks to remember once they are stored.
struct novelties {
    byte_list rows;
    number_list marks;
    number_list ends; // of the row that each mark is for
};

void novelties_free(struct novelties *novelties);

struct spelled_stack {
    uint64_t id;
    uint64_t event;
    uint32_t stack;
    uint8_t traits;
};

// Finds the ids of one upload's words, and adds a row for each that the day may lack.
struct speller {
    const struct clickhouse *store;
    const struct sample_table *table;
    uint64_t service;
    int64_t born;
    struct novelties *novelties;

    uint64_t seed; // of marks
    uint32_t event_key;
    uint64_t *frames; // these are by the dictionary's or the table's ids, and 0 until needed
    bool *is_frame_offered;
    struct spelled_stack *stacks;
    uint64_t *label_sets;
    uint64_t *events;
    ARRAY(struct spelled_stack) unoffered;
    byte_list spelling;
};

struct speller speller_begin(const struct clickhouse *store, const struct sample_table *table,
                             uint64_t service, int64_t born, struct novelties *novelties);
uint64_t speller_find_stack(struct speller *speller, const struct table_row *row);
uint64_t speller_find_labels(struct speller *speller, const struct table_row *row); // 0 for none

// The rows are whole only after this.
void speller_end(struct speller *speller);
