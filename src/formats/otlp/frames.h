// The Collector's file exporter puts a 4-byte big-endian length before each protobuf request.
#pragma once

#include "base/cursor.h"
#include "base/memory.h"

#define FRAME_PREFIX_SIZE 4
#define FIELD_PREFIX_LIMIT 20 // a tag and a length

// Whether any request in the start of such a file passes the test. The last may be cut off.
static inline bool frames_have_request(struct text head, bool (*test)(struct text request))
{
    for (struct cursor frames = {.rest = head}; frames.rest.size > 0;) {
        uint64_t size = cursor_read_big_endian(&frames, FRAME_PREFIX_SIZE);
        if (test(cursor_read_bytes(&frames, MINIMUM(size, frames.rest.size)))) {
            return true;
        }
    }
    return false;
}
