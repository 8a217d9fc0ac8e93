// One JSON document of any size. The walk steps through the outer objects and arrays itself, and
// has simdjson parse what is inside them a piece at a time, so it holds only the present piece.
// Each function takes one value from the input, and fills the walk's error when it fails.
#pragma once

#include "base/bytes.h"
#include "base/input.h"
#include "formats/json/node.h"

// These are for a value that is parsed whole, such as one item of an array.
#define JSON_PIECE_LIMIT_MIB 64
#define JSON_PIECE_VALUE_LIMIT 4000000
#define JSON_PIECE_NESTING_LIMIT 1000

// Start with `input`, `error` and `context` set, and the rest zero.
struct json_walk {
    struct input *input;
    struct error *error;
    void *context;           // for the callbacks
    const char *size_remedy; // may be set, for a value that is too large

    struct node_parser *parser;
    byte_list piece;
    uint64_t lines_passed;
};

// The callback must take the member's value. A long key is cut short.
bool json_walk_object(struct json_walk *walk, bool (*take_member)(void *context, const char *key));

// For a few large items, each of which the callback must take. Null counts as an empty array.
bool json_walk_array(struct json_walk *walk, bool (*take_item)(void *context));

// For many small items, each of which lives during its call. Null counts as an empty array.
bool json_walk_items(struct json_walk *walk, bool (*use_item)(void *context, const struct node *));

// The value lives until the walk goes on.
bool json_walk_value(struct json_walk *walk, struct node *value);
bool json_walk_skip(struct json_walk *walk);

// Checks that nothing follows the document.
bool json_walk_end(struct json_walk *walk);
void json_walk_free(struct json_walk *walk);

// For detection: as much of a member of the outermost object as the start of a document has.
// It is empty where that has no such key.
struct text json_peek_member(struct text head, const char *key);

// For detection: whether it starts as JSON does, and has a key at any depth that ends so.
bool json_has_key(struct text head, const char *quoted_key);
