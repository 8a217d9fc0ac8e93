// Sums by stack, which ClickHouse makes of the rows that a range holds whole.
#pragma once

#include "store/clickhouse/read/cohort.h"
#include "store/clickhouse/read/cover.h"
#include "store/clickhouse/read/lexicon.h"

// The caller sets the first four, and counts what it expects with summing_expect().
struct summing {
    struct reading *reading;
    const struct cohort *cohort;
    const struct sample_request *request;
    const char *weight_test; // " AND ...", or empty

    struct headcount expected[2]; // of the uploads, and of the rollups
    struct headcount *by_member;  // by their place in the reading; may be NULL
    number_list rows;             // each has a strand, a stack, labels, a count, a duration, values
};

void summing_expect(struct summing *summing, const struct member *member,
                    const struct headcount *count, bool is_rollup);

// It fails with ERROR_BUSY if the rows are no longer what the cover was made of.
bool summing_fetch(struct summing *summing, struct cover *cover);

// Hands them over as one source, or as one for each strand where every label is kept.
bool summing_pour(struct summing *summing, struct lexicon *lexicon, struct pour *pour);

void summing_free(struct summing *summing);
