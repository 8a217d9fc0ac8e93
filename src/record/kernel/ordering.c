#include "record/kernel/ordering.h"

#include "record/kernel/records.h"

// Room is given back in steps, since each write takes a cache line away from the kernel.
#define RELEASE_STEP 32768

void ordering_init(struct ordering *ordering, struct ring *rings, size_t ring_count)
{
    *ordering = (struct ordering){
        .rings = rings,
        .ring_count = ring_count,
        .spare = memory_new(1, RING_LARGEST_RECORD),
    };
}

void ordering_free(struct ordering *ordering)
{
    ARRAY_FREE(ordering->waiting.entries);
    free(ordering->spare);
}

// INT64_MAX when the ring is empty.
static int64_t ring_next_time(const struct ring *ring)
{
    if (ring->tail == ring->head) {
        return INT64_MAX;
    }
    const struct perf_event_header *header = ring_word(ring, 0);
    return *(const int64_t *)ring_word(ring, record_time_offset(header, ring->kind));
}

static void ordering_queue(struct ordering *ordering, struct ring *ring, int64_t time)
{
    if (time != INT64_MAX) {
        heap_push(&ordering->waiting, time, (uint32_t)(ring - ordering->rings));
    }
}

void ordering_begin(struct ordering *ordering)
{
    ordering->waiting.entries.count = 0;
    for (size_t index = 0; index < ordering->ring_count; index++) {
        struct ring *ring = &ordering->rings[index];
        ring_refresh(ring);
        ordering_queue(ordering, ring, ring_next_time(ring));
    }
}

// Passes the last record. Its ring stays current if it has the next one too, as it often does.
static int64_t ordering_pass(struct ordering *ordering, int64_t horizon)
{
    struct ring *ring = ordering->current;
    ring->tail += ordering->current_size;
    if (ring->tail % RELEASE_STEP < ordering->current_size) {
        ring_release(ring);
    }
    int64_t time = ring_next_time(ring);
    if (time > horizon || time > heap_least(&ordering->waiting)) {
        ordering_queue(ordering, ring, time);
        ordering->current = NULL;
    }
    return time;
}

bool ordering_next(struct ordering *ordering, int64_t horizon, struct raw_record *record)
{
    int64_t time = ordering->current != NULL ? ordering_pass(ordering, horizon) : 0;
    if (ordering->current == NULL) {
        time = heap_least(&ordering->waiting);
        if (time > horizon) {
            for (size_t index = 0; index < ordering->ring_count; index++) {
                ring_release(&ordering->rings[index]);
            }
            return false;
        }
        ordering->current = &ordering->rings[heap_remove(&ordering->waiting, 0)];
    }

    const struct ring *ring = ordering->current;
    const struct perf_event_header *header = ring_word(ring, 0);
    ordering->current_size = header->size;
    ordering->latest = MAXIMUM(ordering->latest, time);
    *record = (struct raw_record){
        .header = ring_bytes(ring, header->size, ordering->spare),
        .ring = ring->kind,
        .cpu = ring->cpu,
        .time = ordering->latest,
    };
    return true;
}
