#include "record/id_map.h"

#include <stdlib.h>

#include "base/memory.h"

#define FEWEST_SLOTS 64

static size_t slot_home(const struct id_map *map, int32_t id)
{
    return (size_t)((uint64_t)id * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->slot_count - 1);
}

// The slot that has the id, or the empty one where it would go.
static size_t slot_find(const struct id_map *map, int32_t id)
{
    size_t slot = slot_home(map, id);
    while (map->slots[slot].id != 0 && map->slots[slot].id != id) {
        slot = (slot + 1) & (map->slot_count - 1);
    }
    return slot;
}

static void id_map_resize(struct id_map *map, size_t slot_count)
{
    struct id_map old = *map;
    map->slots = NEW(struct id_slot, slot_count);
    map->slot_count = slot_count;
    for (size_t slot = 0; slot < old.slot_count; slot++) {
        if (old.slots[slot].id != 0) {
            map->slots[slot_find(map, old.slots[slot].id)] = old.slots[slot];
        }
    }
    free(old.slots);
}

void *id_map_find(const struct id_map *map, int32_t id)
{
    return id > 0 && map->count > 0 ? map->slots[slot_find(map, id)].value : NULL;
}

void id_map_put(struct id_map *map, int32_t id, void *value)
{
    if (2 * (map->count + 1) > map->slot_count) {
        id_map_resize(map, MAXIMUM(2 * map->slot_count, FEWEST_SLOTS));
    }
    struct id_slot *slot = &map->slots[slot_find(map, id)];
    map->count += slot->id == 0;
    *slot = (struct id_slot){id, value};
}

void id_map_remove(struct id_map *map, int32_t id)
{
    // Later entries move back into the hole, unless that would put them before their home.
    size_t mask = map->slot_count - 1;
    size_t hole = slot_find(map, id);
    for (size_t slot = (hole + 1) & mask; map->slots[slot].id != 0; slot = (slot + 1) & mask) {
        size_t from_home = (slot - slot_home(map, map->slots[slot].id)) & mask;
        if (from_home >= ((slot - hole) & mask)) {
            map->slots[hole] = map->slots[slot];
            hole = slot;
        }
    }
    map->slots[hole] = (struct id_slot){0};
    map->count--;
    if (map->slot_count > FEWEST_SLOTS && 8 * map->count < map->slot_count) {
        id_map_resize(map, map->slot_count / 2);
    }
}

id_list id_map_list(const struct id_map *map)
{
    id_list ids = {0};
    for (size_t slot = 0; slot < map->slot_count; slot++) {
        if (map->slots[slot].id != 0) {
            ARRAY_PUSH(ids, map->slots[slot].id);
        }
    }
    return ids;
}

void id_map_free(struct id_map *map, void (*release)(void *value))
{
    for (size_t slot = 0; release != NULL && slot < map->slot_count; slot++) {
        if (map->slots[slot].id != 0) {
            release(map->slots[slot].value);
        }
    }
    free(map->slots);
    *map = (struct id_map){0};
}
