#include "formats/corecast/planes.h"

void planes_write(struct body *body, uint64_t *values, size_t rows)
{
    while (rows > 0) {
        ARRAY_RESERVE(body->bytes, body->bytes.count + rows);
        char *out = body->bytes.items + body->bytes.count;
        body->bytes.count += rows;
        ARRAY_PUSH(body->column_ends, body->bytes.count);
        size_t longer = 0;
        for (size_t row = 0; row < rows; row++) {
            uint64_t rest = values[row] >> 7;
            out[row] = (char)((values[row] & 0x7f) | (rest != 0) << 7);
            values[longer] = rest;
            longer += rest != 0;
        }
        rows = longer;
    }
}

void planes_read(struct cursor *cursor, uint64_t *values, size_t rows)
{
    size_t *open_rows = memory_resize(NULL, rows + 1, sizeof *open_rows);
    for (size_t row = 0; row < rows; row++) {
        open_rows[row] = row;
        values[row] = 0;
    }
    for (int shift = 0; rows > 0; shift += 7) {
        struct text plane = cursor_read_bytes(cursor, rows);
        rows = 0;
        for (size_t index = 0; index < plane.size; index++) {
            uint64_t byte = (uint8_t)plane.start[index];
            if (shift == 63 && byte > 1) {
                cursor_fail(cursor);
                break;
            }
            values[open_rows[index]] |= (byte & 0x7f) << shift;
            open_rows[rows] = open_rows[index];
            rows += byte >> 7;
        }
    }
    free(open_rows);
}

void steps_take(uint64_t *values, size_t rows)
{
    uint64_t before = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t step = values[row] - before;
        before = values[row];
        values[row] = zigzag(step);
    }
}

void steps_undo(uint64_t *values, size_t rows)
{
    uint64_t before = 0;
    for (size_t row = 0; row < rows; row++) {
        before += unzigzag(values[row]);
        values[row] = before;
    }
}
