// JSON documents one after another, as in JSON Lines, on one line each or not. Only one is in
// memory at a time. Its limits are checked on the text, before it is parsed.
#pragma once

#include "base/input.h"
#include "formats/json/node.h"

#define JSON_SIZE_LIMIT_MIB 64
#define JSON_NESTING_LIMIT 100
// Counts "{", "[" and ",". It is what bounds the tree, as three bytes of text can take 250.
#define JSON_VALUE_LIMIT 4000000

// Start with `input` set, and the rest zero.
struct json_stream {
    struct input *input;
    struct node_parser *parser;
    uint64_t lines_passed;
    uint64_t document_line; // where the latest document starts, from 1
};

// Gives the next object or array, which lives until the next call, or an absent node at the end.
bool json_stream_read(struct json_stream *stream, struct node *document, struct error *error);
void json_stream_free(struct json_stream *stream);
