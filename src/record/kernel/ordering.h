// Merges the rings into one stream in time order.
//
// Each ring is in order already, so records stay where the kernel put them until their turn, and
// the rings are all the memory that ordering takes.
#pragma once

#include "base/heap.h"
#include "base/units.h"
#include "record/kernel/ring.h"

// Records may be stamped this long before they can be read.
#define RECORD_LATENESS (5 * MILLISECOND)

struct raw_record {
    const struct perf_event_header *header; // the record follows it
    enum ring_kind ring;
    int cpu;
    int64_t time; // never before that of the record before
};

struct ordering {
    struct ring *rings;
    size_t ring_count;
    struct heap waiting;  // rings, by the time of their next record
    struct ring *current; // the ring that the last record is still in; not in `waiting`
    size_t current_size;
    int64_t latest;
    void *spare;
};

// The rings must outlive it.
void ordering_init(struct ordering *ordering, struct ring *rings, size_t ring_count);
void ordering_free(struct ordering *ordering);

// Takes note of what the kernel has written by now. Follow it with ordering_next() until that
// fails.
void ordering_begin(struct ordering *ordering);

// The next record up to `horizon`, which lives until the next call. The horizon must lie far enough
// back that no CPU is still writing an older record. One that comes late all the same is given the
// time of the record before it.
bool ordering_next(struct ordering *ordering, int64_t horizon, struct raw_record *record);
