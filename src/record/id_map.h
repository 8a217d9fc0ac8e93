// A hash table from a positive id to a pointer, which shrinks again as ids come and go.
// All zeroes is an empty table.
#pragma once

#include "host/process.h"

struct id_slot {
    int32_t id; // 0 for an empty slot
    void *value;
};

struct id_map {
    struct id_slot *slots;
    size_t slot_count; // a power of two
    size_t count;
};

// NULL when it isn't there, as no id below 1 ever is.
void *id_map_find(const struct id_map *map, int32_t id);

// In place of any value that the id has.
void id_map_put(struct id_map *map, int32_t id, void *value);

// The id must be there.
void id_map_remove(struct id_map *map, int32_t id);

// In no order. Release the list with ARRAY_FREE().
id_list id_map_list(const struct id_map *map);

// `release`, which may be NULL, is given each value.
void id_map_free(struct id_map *map, void (*release)(void *value));
