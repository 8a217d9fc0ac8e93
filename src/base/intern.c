#include "base/intern.h"

#include <stddef.h>
#include <string.h>
#include <xxhash.h>

// Entries share chunks, since an allocation for each makes the threads of a server wait for each
// other. Chunks double in size, so that a small table stays small.
#define SMALLEST_CHUNK ((size_t)128)
#define LARGEST_CHUNK ((size_t)32 << 10)
#define EAGER_ENTRIES 4096 // up to here, the entries grow only when the slots do
#define ALIGNMENT _Alignof(max_align_t)

struct intern_chunk {
    struct intern_chunk *older;
    size_t size;
    size_t used;
    _Alignas(ALIGNMENT) char bytes[];
};

static char *keep_bytes(struct intern_table *table, const void *bytes, size_t size)
{
    size_t needed = (size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    struct intern_chunk *chunk = table->chunk;
    if (chunk == NULL || chunk->size - chunk->used < needed) {
        size_t room = chunk == NULL ? SMALLEST_CHUNK : MINIMUM(2 * chunk->size, LARGEST_CHUNK);
        room = MAXIMUM(room, needed);
        chunk = memory_resize(NULL, sizeof *chunk + room, 1);
        *chunk = (struct intern_chunk){.older = table->chunk, .size = room};
        table->chunk = chunk;
    }
    char *copy = chunk->bytes + chunk->used;
    chunk->used += needed;
    if (size > 0) {
        memcpy(copy, bytes, size);
    }
    copy[size] = '\0';
    return copy;
}

// The slot that holds these bytes, or the empty one where they belong.
static size_t find_slot(const struct intern_table *table, const void *bytes, size_t size,
                        uint32_t hash)
{
    size_t mask = table->slot_count - 1;
    size_t slot = hash & mask;
    while (table->slots[slot] != 0) {
        const struct intern_entry *entry = &table->entries.items[table->slots[slot] - 1];
        if (entry->hash == hash && entry->size == size &&
            (size == 0 || memcmp(entry->bytes, bytes, size) == 0)) {
            break;
        }
        slot = (slot + 1) & mask;
    }
    return slot;
}

static void grow(struct intern_table *table)
{
    free(table->slots);
    table->slot_count = MAXIMUM(table->slot_count * 2, 16);
    table->slots = NEW(uint32_t, table->slot_count);
    ARRAY_RESERVE(table->entries, MINIMUM(table->slot_count / 2, EAGER_ENTRIES));
    for (uint32_t id = 0; id < table->entries.count; id++) {
        size_t slot = table->entries.items[id].hash & (table->slot_count - 1);
        while (table->slots[slot] != 0) {
            slot = (slot + 1) & (table->slot_count - 1);
        }
        table->slots[slot] = id + 1;
    }
}

uint32_t intern_add(struct intern_table *table, const void *bytes, size_t size)
{
    if (table->entries.count * 2 >= table->slot_count) {
        grow(table);
    }
    uint32_t hash = (uint32_t)XXH3_64bits(bytes, size);
    size_t slot = find_slot(table, bytes, size, hash);
    if (table->slots[slot] == 0) {
        char *copy = keep_bytes(table, bytes, size);
        ARRAY_PUSH(table->entries, (struct intern_entry){copy, (uint32_t)size, hash});
        table->slots[slot] = (uint32_t)table->entries.count;
    }
    return table->slots[slot] - 1;
}

uint32_t intern_add_text(struct intern_table *table, const char *text)
{
    return intern_add(table, text, strlen(text));
}

uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t size)
{
    if (table->slot_count == 0) {
        return NO_ID;
    }
    uint32_t found =
        table->slots[find_slot(table, bytes, size, (uint32_t)XXH3_64bits(bytes, size))];
    return found == 0 ? NO_ID : found - 1;
}

const void *intern_bytes(const struct intern_table *table, uint32_t id, size_t *size)
{
    *size = table->entries.items[id].size;
    return table->entries.items[id].bytes;
}

const void *intern_item(const struct intern_table *table, uint32_t id)
{
    return table->entries.items[id].bytes;
}

const char *intern_text(const struct intern_table *table, uint32_t id)
{
    return table->entries.items[id].bytes;
}

void intern_free(struct intern_table *table)
{
    while (table->chunk != NULL) {
        struct intern_chunk *older = table->chunk->older;
        free(table->chunk);
        table->chunk = older;
    }
    free(table->entries.items);
    free(table->slots);
    *table = (struct intern_table){0};
}
