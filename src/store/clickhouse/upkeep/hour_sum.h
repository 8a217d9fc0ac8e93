// A rollup in the making: one hour of a strand, summed by stack and labels.
#pragma once

#include "store/clickhouse/read/pages.h"
#include "store/clickhouse/write/sample_columns.h"

struct hour_sum {
    struct row_facts facts; // `uploads` is 0 until something is added
    struct sample_columns sums;
    struct intern_table keys;   // of a stack and labels
    ARRAY(size_t) rows;         // by key
    struct intern_table stacks; // only counted

    // Of each upload in it.
    number_list ids;
    number_list starts;
    number_list lengths;
    ARRAY(number_list) totals; // by type
};

struct hour_sum hour_sum_new(size_t types);

// Adds the facts and the samples of an upload or of an earlier rollup.
void hour_sum_add(struct hour_sum *sum, const struct row_facts *facts,
                  const struct stored_samples *samples);

// The same, and lists the upload.
void hour_sum_add_upload(struct hour_sum *sum, const struct stored_upload *upload);

// Adds the stored rollup of the facts' strand and hour, and lists its uploads.
bool hour_sum_fetch(struct hour_sum *sum, struct reading *reading, const struct row_facts *facts);

void hour_sum_write(byte_list *rows, const struct hour_sum *sum);
void hour_sum_free(struct hour_sum *sum);
