// A growable array of any type. All zeroes is an empty array. Pushing may move the items.
// The macros evaluate `array` more than once.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

// Returns `items`, with room for at least `needed` of them.
static inline void *array_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items != NULL && needed <= *capacity) {
        return items;
    }
    *capacity = MAXIMUM(needed, *capacity + *capacity / 2 + 4);
    return memory_resize(items, *capacity, size);
}

#define ARRAY_RESERVE(array, needed)                                                               \
    ((array).items = array_grow((array).items, &(array).capacity, (needed), sizeof *(array).items))

// The value may be a compound literal, and may read the array.
#define ARRAY_PUSH(array, ...)                                                                     \
    do {                                                                                           \
        __typeof__(*(array).items) pushed_item = __VA_ARGS__;                                      \
        ARRAY_RESERVE(array, (array).count + 1);                                                   \
        (array).items[(array).count++] = pushed_item;                                              \
    } while (0)

// Adds `added` items, which must not be the array's own.
#define ARRAY_APPEND(array, from, added)                                                           \
    do {                                                                                           \
        const __typeof__(*(array).items) *appended_items = (from);                                 \
        size_t appended_count = (added);                                                           \
        ARRAY_RESERVE(array, (array).count + appended_count);                                      \
        if (appended_count > 0) {                                                                  \
            memcpy((array).items + (array).count, appended_items,                                  \
                   appended_count * sizeof *appended_items);                                       \
        }                                                                                          \
        (array).count += appended_count;                                                           \
    } while (0)

#define ARRAY_LAST(array) ((array).items[(array).count - 1])

// Loops with `item` pointing at each item in turn.
#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__ (&*(array).items)(item) = (array).items;                                       \
         (item) != NULL && (item) < (array).items + (array).count; (item)++)

#define ARRAY_SORT(array, compare)                                                                 \
    ((array).count > 1 ? qsort((array).items, (array).count, sizeof *(array).items, compare)       \
                       : (void)0)

#define ARRAY_FREE(array)                                                                          \
    (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

// -1, 0 or 1, for comparison functions.
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
