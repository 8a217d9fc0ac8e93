// Gives each distinct run of bytes a small id: 0, 1, 2, ... in order of first appearance.
// All zeroes is an empty table.
#pragma once

#include <stdint.h>

#include "base/array.h"

#define NO_ID UINT32_MAX

struct intern_entry {
    char *bytes;
    uint32_t size;
    uint32_t hash;
};

struct intern_table {
    ARRAY(struct intern_entry) entries;
    uint32_t *slots; // open addressing: an id plus one, or 0 for empty
    size_t slot_count;
    struct intern_chunk *chunk; // the newest of those that hold the bytes
};

uint32_t intern_add(struct intern_table *table, const void *bytes, size_t size);
uint32_t intern_add_text(struct intern_table *table, const char *text);

// The id of these bytes, or NO_ID.
uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t size);

// The bytes are aligned for any type, followed by a NUL, and live as long as the table.
const void *intern_bytes(const struct intern_table *table, uint32_t id, size_t *size);
const void *intern_item(const struct intern_table *table, uint32_t id); // of a known size
const char *intern_text(const struct intern_table *table, uint32_t id);

void intern_free(struct intern_table *table);
