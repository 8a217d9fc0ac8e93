// What the parts of a copy share.
#pragma once

#include "store/clickhouse/read/pages.h"
#include "store/copy/comparison.h"
#include "store/copy/outbox.h"
#include "store/copy/receipt.h"

struct copying {
    struct survey survey;
    struct copy_report *report;
    struct outbox outbox;
    struct comparison comparison;

    // Of the present lot.
    struct reading reading;
    struct receipt receipt;
    stub_list span_rows;
};

// The hours of a series' strands that are one hour of time.
struct hour_run {
    struct export_hour *first;
    struct export_hour *end;
};

// In copy_sums.c. Makes a rollup of the hour's uploads whose detail has expired.
bool copy_sums(struct copying *copying, struct export_hour *hour);

// In copy_spans.c. The lot's uploads must be stored before its rows of spans are listed, and the
// other two go by that list.
bool list_span_rows(struct copying *copying, const struct export_lot *lot);
bool copy_spans(struct copying *copying, struct hour_run run);
bool compare_spans(struct copying *copying, struct hour_run run);

// The shape of the strand that takes a series' spans. Free it.
byte_list shape_of_spans(void);
