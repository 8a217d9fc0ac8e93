// The store's reads as they travel, in JSON. Each writer sits beside its reader, so that the two
// ends can't drift apart. Whatever needs 64 bits is a string, as JavaScript would round a number:
// times and values in decimal, and ids in 16 hexadecimal digits.
#pragma once

#include "base/json_text.h"
#include "formats/json/node.h"
#include "store/store.h"

#define WIRE_PATH "/api/v1/store/"
#define WIRE_SCHEMA 1

// Each read uses a part of it.
struct wire_request {
    struct store_read read;
    const char *service;
    struct sample_request samples; // its type is also that of totals
    int64_t step;
};

// Release it with free().
char *wire_write_request(const struct wire_request *request);

// `keys` ends in NULL, and lists what may come beside the range. Texts are the document's. Free the
// request whatever the result.
bool wire_read_request(const struct node *document, const char *const *keys,
                       struct wire_request *request, struct error *error);
void wire_request_free(struct wire_request *request);

// Writes the start of a reply's object, up to the value of `key`. End it with wire_end_reply().
void wire_begin_reply(FILE *out, const note_list *warnings, const char *key);
void wire_end_reply(FILE *out);

// Writes it on one line, and releases it.
void wire_write_json(FILE *out, json_t *value);

void wire_write_series(FILE *out, const series_list *list);
void wire_write_totals(FILE *out, const total_list *list);
void wire_write_stretches(FILE *out, const stretch_list *list);

// These fail for an item that lacks something. Free the list whatever the result.
bool wire_read_series(const struct node *array, series_list *list);
bool wire_read_totals(const struct node *array, total_list *list);
bool wire_read_stretches(const struct node *array, stretch_list *list);

// A decimal string, or a whole number.
bool wire_read_integer(const struct node *node, int64_t *integer);
bool wire_read_id(const struct node *node, uint64_t *id);

// A string without NUL, or else NULL.
const char *wire_read_text(const struct node *node);
