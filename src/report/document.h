// What every JSON document shares. Each function returns a new reference.
#pragma once

#include <stdio.h>

#include "base/input.h"
#include "base/json_text.h"

// Rounded to six decimals; null if it isn't finite.
json_t *document_number(double value);

// The same, but null unless `known`.
json_t *document_number_if(bool known, double value);

// As json_text(), and it frees the text.
json_t *document_take_text(char *text);

// RFC 3339.
json_t *document_time(int64_t since_epoch);

json_t *document_notes(const note_list *notes);

// An object with "schema" and "warnings".
json_t *document_new(const note_list *warnings);

// Adds a key to an object, and takes over the value.
void document_set(json_t *object, const char *key, json_t *value);

// Adds an empty array to an object, and returns it without a new reference.
json_t *document_add_array(json_t *object, const char *key);

// Writes the document as printable ASCII, and releases it.
void document_write(FILE *out, json_t *document);

// Reads one back. `what` is as in "a forecast". NULL on failure.
json_t *document_load(struct input *input, const char *what, const char *remedy,
                      struct error *error);
