#include "formats/jfr/wire.h"

#include "base/unicode.h"

enum string_encoding {
    STRING_NULL,
    STRING_EMPTY,
    STRING_POOLED,
    STRING_UTF8,
    STRING_UTF16, // an integer for each unit
    STRING_LATIN1,
};

uint64_t jfr_read_count(struct cursor *cursor)
{
    uint64_t count = jfr_read_integer(cursor);
    if (count > cursor->rest.size) {
        cursor_fail(cursor);
        return 0;
    }
    return count;
}

// Java writes a character past U+FFFF as two surrogates, even in what it calls UTF-8.
// This joins the last six bytes into one character if they are such a pair.
static void join_surrogates(byte_list *buffer, size_t start)
{
    if (buffer->count - start < 6) {
        return;
    }
    const uint8_t *pair = (const uint8_t *)buffer->items + buffer->count - 6;
    if (pair[0] == 0xed && pair[1] >> 4 == 0xa && pair[3] == 0xed && pair[4] >> 4 == 0xb) {
        uint32_t high = (pair[1] & 0xfU) << 6 | (pair[2] & 0x3fU);
        uint32_t low = (pair[4] & 0xfU) << 6 | (pair[5] & 0x3fU);
        buffer->count -= 6;
        unicode_append(buffer, 0x10000 + (high << 10 | low));
    }
}

static void read_units(struct cursor *cursor, uint64_t encoding, uint64_t count, byte_list *buffer)
{
    size_t start = buffer->count;
    for (; count > 0 && !cursor->failed; count--) {
        uint16_t unit = (uint16_t)(encoding == STRING_UTF16 ? jfr_read_integer(cursor)
                                                            : cursor_read_big_endian(cursor, 1));
        if (encoding == STRING_UTF8 || unit < 0x80) {
            ARRAY_PUSH(*buffer, (char)unit);
        } else {
            unicode_append(buffer, unit);
        }
        join_surrogates(buffer, start);
    }
}

static void pass_units(struct cursor *cursor, uint64_t encoding, uint64_t count)
{
    if (encoding != STRING_UTF16) {
        cursor_read_bytes(cursor, count);
        return;
    }
    for (; count > 0; count--) {
        jfr_read_integer(cursor);
    }
}

bool jfr_read_string(struct cursor *cursor, byte_list *buffer, uint64_t *key)
{
    uint64_t encoding = cursor_read_big_endian(cursor, 1);
    if (encoding == STRING_POOLED) {
        *key = jfr_read_integer(cursor);
        return true;
    }
    if (encoding > STRING_LATIN1) {
        cursor_fail(cursor);
    }
    uint64_t count = encoding > STRING_EMPTY ? jfr_read_count(cursor) : 0;
    if (buffer == NULL) {
        pass_units(cursor, encoding, count);
    } else if (encoding == STRING_UTF8 && memchr(cursor->rest.start, 0xed, count) == NULL) {
        bytes_append_text(buffer, cursor_read_bytes(cursor, count));
    } else {
        read_units(cursor, encoding, count, buffer);
    }
    return false;
}
