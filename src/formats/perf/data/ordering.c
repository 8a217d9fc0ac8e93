#include "formats/perf/data/ordering.h"

#define ORDERING_LIMIT ((size_t)ORDERING_LIMIT_MIB << 20)

#define SWAP(one, other)                                                                           \
    do {                                                                                           \
        char held[sizeof(one)];                                                                    \
        memcpy(held, &(one), sizeof held);                                                         \
        memcpy(&(one), &(other), sizeof held);                                                     \
        memcpy(&(other), held, sizeof held);                                                       \
    } while (0)

static void merge(const struct waiting_record *from, size_t start, size_t middle, size_t end,
                  struct waiting_record *to)
{
    for (size_t left = start, right = middle; start < end; start++) {
        bool takes_left = right == end || (left < middle && from[left].time <= from[right].time);
        to[start] = from[takes_left ? left++ : right++];
    }
}

// Each CPU's records are in order already, so merging those runs takes few passes.
static void sort_waiting(struct data_ordering *ordering)
{
    size_t count = ordering->waiting.count;
    ordering->runs.count = 0;
    for (size_t index = 1; index <= count; index++) {
        const struct waiting_record *next = &ordering->waiting.items[index];
        if (index == count || next->time < next[-1].time) {
            ARRAY_PUSH(ordering->runs, index);
        }
    }
    while (ordering->runs.count > 1) {
        ARRAY_RESERVE(ordering->merged, count);
        ordering->merged.count = count;
        size_t kept = 0;
        for (size_t run = 0, start = 0; run < ordering->runs.count; run += 2) {
            size_t end = ordering->runs.items[MINIMUM(run + 1, ordering->runs.count - 1)];
            merge(ordering->waiting.items, start, ordering->runs.items[run], end,
                  ordering->merged.items);
            ordering->runs.items[kept++] = end;
            start = end;
        }
        ordering->runs.count = kept;
        SWAP(ordering->waiting, ordering->merged);
    }
}

static size_t memory_used(const struct data_ordering *ordering)
{
    return ordering->bytes.count + ordering->waiting.count * sizeof(struct waiting_record);
}

static void keep_from(struct data_ordering *ordering, size_t first)
{
    ARRAY_RESERVE(ordering->spare, ordering->bytes.count);
    ordering->spare.count = 0;
    for (size_t index = first; index < ordering->waiting.count; index++) {
        struct waiting_record record = ordering->waiting.items[index];
        memcpy(ordering->spare.items + ordering->spare.count, ordering->bytes.items + record.start,
               record.size);
        record.start = (uint32_t)ordering->spare.count;
        ordering->spare.count += record.size;
        ordering->waiting.items[index - first] = record;
    }
    ordering->waiting.count -= first;
    SWAP(ordering->bytes, ordering->spare);
}

// Lets records go up to a time, and on from there until no more than `room` is used.
static bool release(struct data_ordering *ordering, int64_t until, size_t room)
{
    sort_waiting(ordering);
    size_t used = memory_used(ordering);
    size_t count = 0;
    for (; count < ordering->waiting.count; count++) {
        const struct waiting_record *next = &ordering->waiting.items[count];
        if (next->time > until && used <= room) {
            break;
        }
        ordering->forced_until = next->time > until ? next->time : ordering->forced_until;
        used -= next->size + sizeof *next;
        struct data_record record = {next->type,
                                     next->misc,
                                     {ordering->bytes.items + next->start, next->size},
                                     next->offset};
        if (!ordering->take(ordering->context, &record)) {
            return false;
        }
    }
    if (count > 0) {
        keep_from(ordering, count);
    }
    return true;
}

bool data_ordering_add(struct data_ordering *ordering, const struct data_record *record,
                       int64_t time)
{
    // These tell what was there before the recording, or the file has no times at all.
    if (time <= 0) {
        return ordering->take(ordering->context, record);
    }
    ordering->late += time < ordering->forced_until;
    ordering->newest = MAXIMUM(ordering->newest, time);
    ARRAY_PUSH(ordering->waiting,
               (struct waiting_record){time, record->offset, (uint32_t)ordering->bytes.count,
                                       record->type, (uint16_t)record->body.size, record->misc});
    bytes_append_text(&ordering->bytes, record->body);
    return memory_used(ordering) < ORDERING_LIMIT || release(ordering, 0, ORDERING_LIMIT / 2);
}

bool data_ordering_end_round(struct data_ordering *ordering)
{
    int64_t until = ordering->newest_before_round;
    ordering->newest_before_round = ordering->newest;
    return release(ordering, until, SIZE_MAX);
}

bool data_ordering_finish(struct data_ordering *ordering)
{
    return release(ordering, INT64_MAX, SIZE_MAX);
}

void data_ordering_free(struct data_ordering *ordering)
{
    ARRAY_FREE(ordering->waiting);
    ARRAY_FREE(ordering->merged);
    ARRAY_FREE(ordering->runs);
    ARRAY_FREE(ordering->bytes);
    ARRAY_FREE(ordering->spare);
}
