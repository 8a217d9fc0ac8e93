// JSON documents one after another, as in JSON Lines, on one line each or not. Only one is in
// memory at a time. Its limits are checked on the text, before it is parsed. A list or an envelope
// may be of any size: it is walked, and the limits in walk.h hold for each item.
#pragma once

#include "base/input.h"
#include "formats/json/node.h"

#define JSON_SIZE_LIMIT_MIB 64
#define JSON_NESTING_LIMIT 100
// Counts "{", "[" and ",". It is what bounds the tree, as three bytes of text can take 250.
#define JSON_VALUE_LIMIT 4000000

// An object around a long list, as an API answers. It is known by the list's key near its start.
// One that isn't known, or that is itself an item of a list, is taken whole as any other object is.
struct json_envelope {
    const char *list_key;
    bool (*take_item)(void *context, struct node item);
    void (*take_other_member)(void *context, const char *key, struct node value);
};

// Start with `input` and `error` set, and `envelope` if the format has one, and the rest zero.
struct json_stream {
    struct input *input;
    struct error *error;
    const struct json_envelope *envelope;
    uint64_t document_line; // where the present document starts, from 1
    size_t counted;         // the caller's, to number what it finds. Each document starts it at 0
};

// Calls `take` on each document, or on each item of one that is a list, as `jq --slurp` makes it.
// A node lives during its call.
bool json_stream_each(struct json_stream *stream, bool (*take)(void *context, struct node item),
                      void *context);
