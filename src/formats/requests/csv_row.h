// One row of CSV as cells. Quotes follow RFC 4180, and a row ends at LF, CRLF or CR.
#pragma once

#include "base/bytes.h"
#include "base/text.h"

// All zeroes to start with. Each split reuses the room.
struct csv_row {
    ARRAY(struct text) cells; // without their quotes, and the blanks around them
    size_t size;              // in the file, with the line's end
    size_t lines;
    bool is_ended; // false if the bytes ran out first
    bool is_open;  // they ran out inside quotes
    byte_list bytes;
};

void csv_row_split(struct csv_row *row, struct text bytes, char separator);
void csv_row_free(struct csv_row *row);
