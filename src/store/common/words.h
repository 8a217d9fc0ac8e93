// How a store keeps lists of text: each word is followed by a NUL.
#pragma once

#include "base/bytes.h"
#include "profile/sample_table.h"
#include "store/labels.h"

#define SAMPLE_LABEL_KEY_LIMIT 256
#define LISTED_VALUE_LIMIT 100 // past it, a key gets the value "" too

void words_add(byte_list *words, const char *word);

// NULL at the end.
const char *words_take(struct text *words);

// Names and values in turn.
void words_add_labels(byte_list *words, const label_set *labels);
label_set words_to_labels(struct text words);

// Facets are the labels that samples have, as a series lists them: sorted names and values in turn.
void facets_of_table(const struct sample_table *table, byte_list *facets);

// Fills an empty list with both. False if they have too many keys.
bool facets_merge(struct text one, struct text other, byte_list *merged);

// The error for that. It returns false.
bool facets_refuse(struct error *error);
