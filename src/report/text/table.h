// A table of text, for the terminal or for HTML to lay out. All zeroes is an empty table.
#pragma once

#include "base/error.h"

enum row_kind {
    ROW_HEADING,
    ROW_PLAIN,
    ROW_STRONG, // the one to look at
    ROW_ALARM,  // one that fails
};

struct table_line {
    enum row_kind kind;
    ARRAY(char *) cells; // not escaped
};

// Every row has as many cells: a name, then figures, then a remark.
struct table {
    ARRAY(struct table_line) rows;
    size_t left_out; // rows that there was no room for
};

void table_add_row(struct table *table, enum row_kind kind);

// Adds to the last row.
void table_add_cell(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Adds each text that isn't NULL to the last row.
void table_add_cells(struct table *table, const char *const *cells, size_t count);

// Adds a row with such cells.
#define TABLE_ADD_ROW(table, kind, ...)                                                            \
    (table_add_row(table, kind), table_add_cells(table, (const char *[]){__VA_ARGS__},             \
                                                 COUNT_OF(((const char *[]){__VA_ARGS__}))))

void table_free(struct table *table);
