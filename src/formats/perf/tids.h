// Numbers thread ids from 0, in order of first appearance. All zeroes is an empty index.
#pragma once

#include "base/intern.h"

struct tid_index {
    struct intern_table table;
    struct {
        int32_t tid;
        uint32_t place; // plus 1, or 0
    } recent[256];      // by an id's low bits, which saves hashing most times
};

static inline uint32_t tid_index_add(struct tid_index *index, int32_t tid)
{
    size_t slot = (uint32_t)tid % COUNT_OF(index->recent);
    if (index->recent[slot].place == 0 || index->recent[slot].tid != tid) {
        index->recent[slot].tid = tid;
        index->recent[slot].place = intern_add(&index->table, &tid, sizeof tid) + 1;
    }
    return index->recent[slot].place - 1;
}
