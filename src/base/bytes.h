// Bytes that are gathered in memory. All zeroes is an empty list.
#pragma once

#include "base/array.h"
#include "base/text.h"

#define VARINT_SIZE_LIMIT 10

typedef ARRAY(char) byte_list;

// It lives until the list next grows.
static inline struct text bytes_text(byte_list bytes)
{
    return (struct text){bytes.items != NULL ? bytes.items : "", bytes.count};
}

static inline void bytes_append(byte_list *bytes, const void *added, size_t size)
{
    ARRAY_APPEND(*bytes, added, size);
}

static inline void bytes_append_text(byte_list *bytes, struct text text)
{
    bytes_append(bytes, text.start, text.size);
}

// These two write to room that the caller has, and return the end of what they wrote.

static inline char *bytes_put_varint(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *out++ = (char)(value | 0x80);
    }
    *out++ = (char)value;
    return out;
}

static inline char *bytes_put_little_endian(char *out, uint64_t value, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        *out++ = (char)(value >> (8 * index));
    }
    return out;
}

static inline void bytes_append_varint(byte_list *bytes, uint64_t value)
{
    ARRAY_RESERVE(*bytes, bytes->count + VARINT_SIZE_LIMIT);
    bytes->count = bytes_put_varint(bytes->items + bytes->count, value) - bytes->items;
}
