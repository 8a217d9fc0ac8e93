#include "formats/corecast/columns.h"

void section_open(struct body *body, uint64_t tag, bool required, size_t rows)
{
    bytes_append_varint(&body->bytes, tag << 1 | required);
    bytes_append_varint(&body->bytes, rows);
}

void section_close(struct body *body)
{
    bytes_append_varint(&body->bytes, 0);
}

static bool is_delta(enum coding coding)
{
    return coding == CODING_DELTA || coding == CODING_DELTA_PLANES;
}

static bool is_in_planes(enum coding coding)
{
    return coding == CODING_PLANES || coding == CODING_DELTA_PLANES;
}

static uint64_t zigzag(uint64_t step)
{
    return step << 1 ^ -(step >> 63);
}

// All sums wrap, here and in undo_prediction(), so that any times survive.
static void predict(enum coding coding, uint64_t *values, size_t rows)
{
    uint64_t before = 0;
    for (size_t row = 0; is_delta(coding) && row < rows; row++) {
        uint64_t step = values[row] - before;
        before = values[row];
        values[row] = zigzag(step);
    }
    uint64_t greatest = 0;
    for (size_t row = 0; coding == CODING_FRESH && row < rows; row++) {
        uint64_t id = values[row];
        values[row] = id == greatest + 1 ? 0 : id + 1;
        greatest = MAXIMUM(greatest, id);
    }
}

static void undo_prediction(enum coding coding, uint64_t *values, size_t rows)
{
    uint64_t before = 0;
    for (size_t row = 0; is_delta(coding) && row < rows; row++) {
        before += values[row] >> 1 ^ -(values[row] & 1);
        values[row] = before;
    }
    uint64_t greatest = 0;
    for (size_t row = 0; coding == CODING_FRESH && row < rows; row++) {
        values[row] = values[row] == 0 ? greatest + 1 : values[row] - 1;
        greatest = MAXIMUM(greatest, values[row]);
    }
}

static size_t fixed_size(enum coding coding)
{
    return coding == CODING_FIXED ? sizeof(uint64_t) : coding == CODING_BYTE;
}

static size_t varint_size(uint64_t value)
{
    return (64 - __builtin_clzll(value | 1) + 6) / 7;
}

static size_t column_size(enum coding coding, const uint64_t *values, size_t rows)
{
    size_t size = rows * fixed_size(coding);
    for (size_t row = 0; fixed_size(coding) == 0 && row < rows; row++) {
        size += varint_size(values[row]);
    }
    return size;
}

enum coding column_pick(enum coding usual, const uint64_t *values, size_t rows)
{
    if (rows > 1 && memcmp(values, values + 1, (rows - 1) * sizeof *values) == 0) {
        return CODING_CONSTANT;
    }
    if (usual != CODING_SHORTER_PLANES) {
        return usual;
    }
    size_t in_steps = 0;
    for (size_t row = 0; row < rows; row++) {
        in_steps += varint_size(zigzag(values[row] - (row > 0 ? values[row - 1] : 0)));
    }
    return in_steps < column_size(CODING_PLANES, values, rows) ? CODING_DELTA_PLANES
                                                               : CODING_PLANES;
}

static void put_planes(struct body *body, char *out, uint64_t *values, size_t rows)
{
    while (rows > 0) {
        size_t longer = 0;
        for (size_t row = 0; row < rows; row++) {
            uint64_t rest = values[row] >> 7;
            *out++ = (char)((values[row] & 0x7f) | (rest != 0) << 7);
            values[longer] = rest;
            longer += rest != 0;
        }
        rows = longer;
        ARRAY_PUSH(body->column_ends, (size_t)(out - body->bytes.items));
    }
}

void column_write(struct body *body, uint64_t tag, bool required, enum coding coding,
                  uint64_t *values, size_t rows)
{
    rows = coding == CODING_CONSTANT ? 1 : rows;
    predict(coding, values, rows);
    size_t size = column_size(coding, values, rows);
    bytes_append_varint(&body->bytes, tag << 1 | required);
    bytes_append_varint(&body->bytes, coding);
    bytes_append_varint(&body->bytes, size);
    ARRAY_RESERVE(body->bytes, body->bytes.count + size);
    char *out = body->bytes.items + body->bytes.count;
    body->bytes.count += size;
    if (is_in_planes(coding)) {
        put_planes(body, out, values, rows);
        return;
    }
    size_t width = fixed_size(coding);
    for (size_t row = 0; row < rows; row++) {
        out = width > 0 ? bytes_put_little_endian(out, values[row], width)
                        : bytes_put_varint(out, values[row]);
    }
    ARRAY_PUSH(body->column_ends, body->bytes.count);
}

bool column_read(struct cursor *columns, struct column *column)
{
    uint64_t key = cursor_read_varint(columns);
    if (key == 0) {
        return false;
    }
    column->tag = key >> 1;
    column->required = (key & 1) != 0;
    column->coding = cursor_read_varint(columns);
    column->bytes = cursor_read_bytes(columns, cursor_read_varint(columns));
    return !columns->failed;
}

bool section_read(struct cursor *body, struct section *section)
{
    if (body->rest.size == 0) {
        return false;
    }
    uint64_t key = cursor_read_varint(body);
    section->tag = key >> 1;
    section->required = (key & 1) != 0;
    section->rows = cursor_read_varint(body);
    section->columns = body->rest;
    struct column column;
    while (column_read(body, &column)) {
    }
    section->columns.size -= body->rest.size;
    return !body->failed;
}

// Most values are one byte, and the call that this saves is most of the time of reading.
static uint64_t take_varint(struct cursor *cursor)
{
    if (cursor->rest.size == 0 || (uint8_t)cursor->rest.start[0] >= 0x80) {
        return cursor_read_varint(cursor);
    }
    uint64_t value = (uint8_t)cursor->rest.start[0];
    cursor->rest = text_after(cursor->rest, 1);
    return value;
}

static void take_planes(struct cursor *cursor, uint64_t *values, size_t rows)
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

bool column_decode(const struct column *column, uint64_t *values, size_t rows)
{
    enum coding coding = (enum coding)column->coding;
    struct cursor cursor = {column->bytes, false};
    size_t width = fixed_size(coding);
    if (is_in_planes(coding)) {
        take_planes(&cursor, values, rows);
    } else if (coding == CODING_CONSTANT) {
        uint64_t value = take_varint(&cursor);
        for (size_t row = 0; row < rows; row++) {
            values[row] = value;
        }
    } else {
        for (size_t row = 0; row < rows; row++) {
            values[row] =
                width > 0 ? cursor_read_little_endian(&cursor, width) : take_varint(&cursor);
        }
    }
    undo_prediction(coding, values, rows);
    return !cursor.failed && cursor.rest.size == 0;
}
