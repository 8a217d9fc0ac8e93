// JFR's integers and strings.
#pragma once

#include "base/bytes.h"
#include "base/cursor.h"

// Seven bits a byte, lowest first. Unlike in protobuf, a ninth byte has eight and is the last.
// It is inline because nearly all of a file is these.
static inline uint64_t jfr_read_integer(struct cursor *cursor)
{
    uint64_t value = 0;
    for (size_t index = 0; index < cursor->rest.size; index++) {
        uint64_t byte = (uint8_t)cursor->rest.start[index];
        if (byte < 0x80 || index == 8) {
            cursor->rest = text_after(cursor->rest, index + 1);
            return value | byte << (7 * index);
        }
        value |= (byte & 0x7f) << (7 * index);
    }
    *cursor = (struct cursor){text_first(cursor->rest, 0), true};
    return 0;
}

// How many items follow. As each takes a byte or more, too large a count fails the cursor.
uint64_t jfr_read_count(struct cursor *cursor);

// Adds the string to `buffer` as UTF-8, or only passes it if that is NULL.
// Returns true, with `key` set, where the file has only its key in the pool of strings.
bool jfr_read_string(struct cursor *cursor, byte_list *buffer, uint64_t *key);
