// The C face of simdjson, which parses bulk input many times faster than jansson.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum node_type {
    NODE_ABSENT, // or null
    NODE_OBJECT,
    NODE_ARRAY,
    NODE_STRING,
    NODE_INTEGER, // that fits an int64_t
    NODE_REAL,    // any other number
    NODE_BOOLEAN, // `integer` is 0 or 1
};

// A value in a document. It lives until its parser's next parse. All zeroes is an absent one.
struct node {
    enum node_type type;
    const char *string; // of a string, with a NUL after it
    size_t size;        // of a string, an array or an object
    int64_t integer;
    double real; // of any number
    uint64_t place[2];
};

// The items of an array that are still to come.
struct node_list {
    size_t count;
    uint64_t place[2];
};

struct node_parser;

struct node_parser *node_parser_new(void);
void node_parser_free(struct node_parser *parser); // accepts NULL

// Returns NULL, or a fault without its place.
const char *node_parse(struct node_parser *parser, const char *text, size_t size,
                       struct node *root);

// What isn't an object has no members, and what isn't an array has no items.
struct node node_member(const struct node *object, const char *key);
struct node_list node_items(const struct node *array);
bool node_list_take(struct node_list *list, struct node *item);

// An object's members in order. A key lives as long as its node.
struct node_list node_members(const struct node *object);
bool node_list_take_member(struct node_list *list, const char **key, struct node *value);

// Whether it is a whole number below UINT32_MAX, which may be written as 2.0. Take it from `real`.
static inline bool node_is_index(const struct node *value)
{
    return (value->type == NODE_INTEGER || value->type == NODE_REAL) && value->real >= 0 &&
           value->real < UINT32_MAX && value->real == (uint32_t)value->real;
}

#ifdef __cplusplus
}
#endif
