// Sorting that qsort() alone doesn't do.
#pragma once

#include <stddef.h>

// Sorts items whose first member is an int64_t time. Ties keep their order, which qsort() doesn't
// promise. Items that are in order already cost one pass and no memory.
void sort_by_time(void *items, size_t count, size_t size);

#define ARRAY_SORT_BY_TIME(array) sort_by_time((array).items, (array).count, sizeof *(array).items)

// Sorts the items, keeps one of each run of equal ones, and returns how many are left.
size_t sort_distinct(void *items, size_t count, size_t size,
                     int (*compare)(const void *left, const void *right));

#define ARRAY_SORT_DISTINCT(array, compare)                                                        \
    ((array).count = sort_distinct((array).items, (array).count, sizeof *(array).items, compare))
