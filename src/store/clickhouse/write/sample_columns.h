// Writes the columns that an upload and a rollup have in common.
#pragma once

#include "store/clickhouse/engine/rows.h"
#include "store/clickhouse/tables.h"

// Samples or sums, without the heads. All zeroes is none, of no types.
struct sample_columns {
    number_list stacks;
    number_list labels;
    number_list counts;
    number_list durations;
    ARRAY(number_list) amounts;
};

struct sample_columns sample_columns_new(size_t types, size_t room);
void sample_columns_free(struct sample_columns *columns);

void sample_columns_write(byte_list *row, const struct row_facts *facts,
                          const struct sample_columns *columns);

// Changes it in a row that was written.
void sample_columns_set_born(char *row, int64_t born);
