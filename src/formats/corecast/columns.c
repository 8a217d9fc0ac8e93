#include "formats/corecast/columns.h"

#include <math.h>

#include "base/numbers.h"
#include "formats/corecast/ranks.h"
#include "formats/corecast/ticks.h"

// A shorter column isn't worth writing twice, to see which way is smaller.
#define FEWEST_TRIED_ROWS 256

void section_open(struct body *body, uint64_t tag, bool required, size_t rows)
{
    bytes_append_varint(&body->bytes, tag << 1 | required);
    bytes_append_varint(&body->bytes, rows);
}

void section_close(struct body *body)
{
    bytes_append_varint(&body->bytes, 0);
}

static uint64_t find_scale(const uint64_t *values, size_t rows)
{
    uint64_t scale = 0;
    for (size_t row = 0; scale != 1 && row < rows; row++) {
        scale = greatest_common_divisor(values[row], scale);
    }
    return MAXIMUM(scale, 1);
}

static void scale_down(struct body *out, uint64_t *values, size_t rows)
{
    uint64_t scale = find_scale(values, rows);
    bytes_append_varint(&out->bytes, scale);
    for (size_t row = 0; row < rows; row++) {
        values[row] /= scale;
    }
}

static void mark_fresh(uint64_t *values, size_t rows)
{
    uint64_t greatest = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t id = values[row];
        values[row] = id == greatest + 1 ? 0 : id + 1;
        greatest = MAXIMUM(greatest, id);
    }
}

static void unmark_fresh(uint64_t *values, size_t rows)
{
    uint64_t greatest = 0;
    for (size_t row = 0; row < rows; row++) {
        values[row] = values[row] == 0 ? greatest + 1 : values[row] - 1;
        greatest = MAXIMUM(greatest, values[row]);
    }
}

static bool is_delta(enum coding coding)
{
    return coding == CODING_DELTA || coding == CODING_DELTA_PLANES || coding == CODING_SCALED;
}

static bool is_in_planes(enum coding coding)
{
    return coding == CODING_PLANES || coding == CODING_DELTA_PLANES || coding == CODING_SCALED;
}

static size_t fixed_size(enum coding coding)
{
    return coding == CODING_FIXED ? sizeof(uint64_t) : coding == CODING_BYTE;
}

static size_t varint_size(uint64_t value)
{
    return (64 - __builtin_clzll(value | 1) + 6) / 7;
}

static void put_in_turn(struct body *out, size_t width, const uint64_t *values, size_t rows)
{
    size_t size = rows * width;
    for (size_t row = 0; width == 0 && row < rows; row++) {
        size += varint_size(values[row]);
    }
    ARRAY_RESERVE(out->bytes, out->bytes.count + size);
    char *next = out->bytes.items + out->bytes.count;
    for (size_t row = 0; row < rows; row++) {
        next = width > 0 ? bytes_put_little_endian(next, values[row], width)
                         : bytes_put_varint(next, values[row]);
    }
    out->bytes.count += size;
    ARRAY_PUSH(out->column_ends, out->bytes.count);
}

// A column's bytes alone. It uses up the values.
static struct body encode(enum coding coding, uint64_t period, uint64_t *values, size_t rows)
{
    struct body out = {0};
    if (coding == CODING_SCALED) {
        scale_down(&out, values, rows);
    }
    if (is_delta(coding)) {
        steps_take(values, rows);
    } else if (coding == CODING_FRESH) {
        mark_fresh(values, rows);
    }
    if (coding == CODING_TICKS) {
        ticks_write(&out, period, values, rows);
    } else if (coding == CODING_RANKS) {
        ranks_write(&out, values, rows);
    } else if (is_in_planes(coding)) {
        planes_write(&out, values, rows);
    } else {
        put_in_turn(&out, fixed_size(coding), values, coding == CODING_CONSTANT ? 1 : rows);
    }
    return out;
}

static void append_head(struct body *body, uint64_t key, enum coding coding, size_t size)
{
    bytes_append_varint(&body->bytes, key);
    bytes_append_varint(&body->bytes, coding);
    bytes_append_varint(&body->bytes, size);
}

void column_add_bytes(struct body *body, uint64_t tag, struct text bytes)
{
    append_head(body, tag << 1 | 1, CODING_BYTE, bytes.size);
    bytes_append(&body->bytes, bytes.start, bytes.size);
    ARRAY_PUSH(body->column_ends, body->bytes.count);
}

// It frees what encode() made.
static void append(struct body *body, uint64_t key, enum coding coding, struct body *encoded)
{
    append_head(body, key, coding, encoded->bytes.count);
    ARRAY_EACH (end, encoded->column_ends) {
        ARRAY_PUSH(body->column_ends, body->bytes.count + *end);
    }
    bytes_append(&body->bytes, encoded->bytes.items, encoded->bytes.count);
    body_free(encoded);
}

void column_write(struct body *body, uint64_t tag, bool required, enum coding coding,
                  uint64_t *values, size_t rows)
{
    struct body encoded = encode(coding, 0, values, rows);
    append(body, tag << 1 | required, coding, &encoded);
}

static enum coding pick_plain(enum coding usual, const uint64_t *values, size_t rows)
{
    if (rows > 1 && memcmp(values, values + 1, (rows - 1) * sizeof *values) == 0) {
        return CODING_CONSTANT;
    }
    if (usual != CODING_SHORTER_PLANES) {
        return usual;
    }
    size_t whole = 0;
    size_t in_steps = 0;
    for (size_t row = 0; row < rows; row++) {
        whole += varint_size(values[row]);
        in_steps += varint_size(zigzag(values[row] - (row > 0 ? values[row - 1] : 0)));
    }
    return in_steps < whole ? CODING_DELTA_PLANES : CODING_PLANES;
}

// One that may do better than the plain one, or else that.
static enum coding pick_rival(enum coding plain, uint64_t period, const uint64_t *values,
                              size_t rows)
{
    if (rows < FEWEST_TRIED_ROWS || !is_in_planes(plain)) {
        return plain;
    }
    if (ticks_suit(period)) {
        return CODING_TICKS;
    }
    if (ranks_suit(values, rows)) {
        return CODING_RANKS;
    }
    return plain == CODING_DELTA_PLANES && find_scale(values, rows) > 1 ? CODING_SCALED : plain;
}

// About how many bits are left once each plane has its entropy code.
static double weigh(const struct body *encoded)
{
    double bits = 0;
    size_t next = 0;
    ARRAY_EACH (end, encoded->column_ends) {
        uint32_t counts[UINT8_MAX + 1] = {0};
        double size = (double)(*end - next);
        for (; next < *end; next++) {
            counts[(uint8_t)encoded->bytes.items[next]]++;
        }
        for (size_t byte = 0; byte < COUNT_OF(counts); byte++) {
            bits += counts[byte] > 0 ? counts[byte] * log2(size / counts[byte]) + 4 : 0;
        }
    }
    return bits;
}

void column_add(struct body *body, uint64_t tag, enum coding usual, uint64_t period,
                uint64_t *values, size_t rows)
{
    enum coding plain = pick_plain(usual, values, rows);
    enum coding rival = pick_rival(plain, period, values, rows);
    if (rival == plain) {
        column_write(body, tag, true, plain, values, rows);
        return;
    }
    uint64_t *copy = memcpy(memory_resize(NULL, rows, sizeof *copy), values, rows * sizeof *copy);
    struct body plainly = encode(plain, period, copy, rows);
    free(copy);
    struct body otherwise = encode(rival, period, values, rows);
    bool wins = weigh(&otherwise) < weigh(&plainly);
    append(body, tag << 1 | 1, wins ? rival : plain, wins ? &otherwise : &plainly);
    body_free(wins ? &plainly : &otherwise);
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

bool column_decode(const struct column *column, uint64_t *values, size_t rows)
{
    enum coding coding = (enum coding)column->coding;
    struct cursor cursor = {column->bytes, false};
    size_t width = fixed_size(coding);
    uint64_t scale = coding == CODING_SCALED ? cursor_read_varint(&cursor) : 1;
    if (coding == CODING_TICKS) {
        ticks_read(&cursor, values, rows);
    } else if (coding == CODING_RANKS) {
        ranks_read(&cursor, values, rows);
    } else if (is_in_planes(coding)) {
        planes_read(&cursor, values, rows);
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
    if (is_delta(coding)) {
        steps_undo(values, rows);
    } else if (coding == CODING_FRESH) {
        unmark_fresh(values, rows);
    }
    for (size_t row = 0; scale != 1 && row < rows; row++) {
        values[row] *= scale;
    }
    return !cursor.failed && cursor.rest.size == 0;
}
