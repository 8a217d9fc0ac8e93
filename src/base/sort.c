#include "base/sort.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"

struct sort_key {
    int64_t time;
    size_t index;
};

static int64_t time_at(const char *items, size_t index, size_t size)
{
    int64_t time = 0;
    memcpy(&time, items + index * size, sizeof time);
    return time;
}

static int compare_keys(const void *left, const void *right)
{
    const struct sort_key *a = left;
    const struct sort_key *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->index, b->index);
}

static bool is_sorted(const char *items, size_t count, size_t size)
{
    for (size_t index = 1; index < count; index++) {
        if (time_at(items, index, size) < time_at(items, index - 1, size)) {
            return false;
        }
    }
    return true;
}

void sort_by_time(void *items, size_t count, size_t size)
{
    if (is_sorted(items, count, size)) {
        return;
    }
    struct sort_key *keys = NEW(struct sort_key, count);
    for (size_t index = 0; index < count; index++) {
        keys[index] = (struct sort_key){time_at(items, index, size), index};
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    char *unsorted = memcpy(memory_new(count, size), items, count * size);
    for (size_t index = 0; index < count; index++) {
        memcpy((char *)items + index * size, unsorted + keys[index].index * size, size);
    }
    free(unsorted);
    free(keys);
}

size_t sort_distinct(void *items, size_t count, size_t size,
                     int (*compare)(const void *left, const void *right))
{
    if (count == 0) {
        return 0;
    }
    qsort(items, count, size, compare);
    char *bytes = items;
    size_t kept = 1;
    for (size_t index = 1; index < count; index++) {
        if (compare(bytes + (kept - 1) * size, bytes + index * size) != 0) {
            memmove(bytes + kept++ * size, bytes + index * size, size);
        }
    }
    return kept;
}
