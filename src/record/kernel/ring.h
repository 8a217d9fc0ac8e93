// A buffer that the kernel writes records into, read in place.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RING_LARGEST_RECORD 65536

enum ring_kind {
    RING_SAMPLES,   // large and few
    RING_SCHEDULER, // everything else, so that a burst of stacks can't crowd out a fork
    RING_KIND_COUNT,
};

struct ring {
    int descriptor; // of the event that owns it
    int cpu;
    enum ring_kind kind;
    struct perf_event_mmap_page *control; // NULL until it is mapped
    const uint8_t *data;
    size_t size;   // a power of two
    uint64_t head; // how far the kernel had written at the last ring_refresh()
    uint64_t tail; // how far we have read
};

// On failure, errno says why.
bool ring_map(struct ring *ring, size_t size);
void ring_unmap(struct ring *ring);

static inline void ring_refresh(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

// Lets the kernel write over what has been read.
static inline void ring_release(struct ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

// Records are made of aligned words, so no word wraps around the end.
static inline const void *ring_word(const struct ring *ring, size_t offset)
{
    return ring->data + ((ring->tail + offset) & (ring->size - 1));
}

// The next `size` bytes: in place, or in `spare` if they wrap around the end.
const void *ring_bytes(const struct ring *ring, size_t size, void *spare);
