#include "report/text/table.h"

void table_add_row(struct table *table, enum row_kind kind)
{
    ARRAY_PUSH(table->rows, (struct table_line){.kind = kind});
}

void table_add_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    struct table_line *row = &ARRAY_LAST(table->rows);
    ARRAY_PUSH(row->cells, text);
}

void table_add_cells(struct table *table, const char *const *cells, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (cells[index] != NULL) {
            table_add_cell(table, "%s", cells[index]);
        }
    }
}

void table_free(struct table *table)
{
    ARRAY_EACH (row, table->rows) {
        ARRAY_EACH (cell, row->cells) {
            free(*cell);
        }
        ARRAY_FREE(row->cells);
    }
    ARRAY_FREE(table->rows);
}
