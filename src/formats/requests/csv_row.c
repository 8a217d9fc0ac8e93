#include "formats/requests/csv_row.h"

// Takes a quoted stretch, from after its opening quote.
static void take_quoted(struct csv_row *row, struct text *bytes)
{
    while (bytes->size > 0) {
        char character = bytes->start[0];
        *bytes = text_after(*bytes, 1);
        if (character == '"' && !text_take(bytes, "\"")) {
            return;
        }
        row->lines += character == '\n';
        ARRAY_PUSH(row->bytes, character);
    }
    row->is_open = true;
}

// Leaves what ends the cell. A quote anywhere but at its start is just text.
static void take_cell(struct csv_row *row, struct text *bytes, char separator)
{
    size_t start = row->bytes.count;
    while (text_take(bytes, " ")) {
    }
    // Excel is told to keep a long number whole by ="...".
    if (text_take(bytes, "\"") || text_take(bytes, "=\"")) {
        take_quoted(row, bytes);
    }
    size_t size = 0;
    while (size < bytes->size && bytes->start[size] != separator && bytes->start[size] != '\n' &&
           bytes->start[size] != '\r') {
        size++;
    }
    bytes_append(&row->bytes, bytes->start, size);
    *bytes = text_after(*bytes, size);
    ARRAY_PUSH(row->cells, (struct text){NULL, row->bytes.count - start});
}

// Text that was pasted from a page has no-break spaces around it.
static struct text trim(struct text cell)
{
    const char *space = "\xc2\xa0";
    cell = text_trim(cell);
    while (text_take(&cell, space)) {
    }
    while (text_ends_with(cell, space)) {
        cell.size -= strlen(space);
    }
    return text_trim(cell);
}

void csv_row_split(struct csv_row *row, struct text bytes, char separator)
{
    struct text rest = bytes;
    row->cells.count = 0;
    row->bytes.count = 0;
    row->lines = 1;
    row->is_open = false;
    text_take(&rest, BYTE_ORDER_MARK);
    take_cell(row, &rest, separator);
    while (rest.size > 0 && rest.start[0] == separator) {
        rest = text_after(rest, 1);
        take_cell(row, &rest, separator);
    }
    row->is_ended = rest.size > 0;
    text_take(&rest, "\r");
    text_take(&rest, "\n");
    row->size = bytes.size - rest.size;

    // Only now have the bytes stopped moving.
    const char *start = row->bytes.items;
    ARRAY_EACH (cell, row->cells) {
        struct text whole = {start, cell->size};
        start += cell->size;
        *cell = trim(whole);
    }
}

void csv_row_free(struct csv_row *row)
{
    ARRAY_FREE(row->cells);
    ARRAY_FREE(row->bytes);
}
