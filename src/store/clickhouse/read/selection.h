// Which rows of `uploads` or `rollups` a statement reads, in terms that their index can use.
#pragma once

#include "store/clickhouse/engine/sql.h"
#include "store/common/times.h"

// All zeroes selects nothing.
struct selection {
    number_list services;
    number_list strands;
    struct interval starts; // of the uploads
};

void selection_add(struct selection *selection, uint64_t service, uint64_t strand,
                   struct interval starts);
void selection_free(struct selection *selection);

// Each adds a PREWHERE, to which more may be added with AND. It comes before FINAL has dropped any
// repeats, so it may test only what they have in common.
void selection_write_hours(sql_text *sql, struct selection *selection);
void selection_write_starts(sql_text *sql, struct selection *selection); // only for `uploads`

// Single hours of strands. All zeroes is none.
struct hour_set {
    struct selection selection;
    number_list slots;
};

void hour_set_add(struct hour_set *set, uint64_t service, uint64_t strand, int64_t hour);
void hour_set_write(sql_text *sql, struct hour_set *set); // as a PREWHERE
void hour_set_free(struct hour_set *set);

// Tests of a row's times.
struct condition {
    char text[128];
};
struct condition condition_inside(struct interval range);
struct condition condition_meets(struct interval range);
