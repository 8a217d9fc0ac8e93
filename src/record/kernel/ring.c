#include "record/kernel/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, size_t size)
{
    size_t page = (size_t)getpagesize();
    // Only a writable mapping makes the kernel wait for the reader instead of overwriting.
    uint8_t *memory =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
    if (memory == MAP_FAILED) {
        return false;
    }
    ring->control = (struct perf_event_mmap_page *)memory;
    ring->data = memory + page;
    ring->size = size;
    return true;
}

void ring_unmap(struct ring *ring)
{
    if (ring->control != NULL) {
        munmap(ring->control, (size_t)getpagesize() + ring->size);
        ring->control = NULL;
    }
}

const void *ring_bytes(const struct ring *ring, size_t size, void *spare)
{
    size_t offset = ring->tail & (ring->size - 1);
    size_t before_end = ring->size - offset;
    if (size <= before_end) {
        return ring->data + offset;
    }
    memcpy(spare, ring->data + offset, before_end);
    memcpy((uint8_t *)spare + before_end, ring->data, size - before_end);
    return spare;
}
