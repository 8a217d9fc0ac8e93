// Counts perf events in user mode, over every program that this thread goes on to start.
#pragma once

#include <stdint.h>

#include "expect/tuning/measurement.h"

enum counter_role {
    COUNTER_INSTRUCTIONS,
    COUNTER_FIRST_MISSES, // of L1
    COUNTER_LAST_MISSES,  // of the last level; Linux has no portable event for those between
    COUNTER_COUNT,
};

// As in struct perf_event_attr.
struct counter_event {
    uint32_t type;
    uint64_t config;
};

extern const struct counter_event hardware_events[COUNTER_COUNT];

struct counters {
    int descriptors[COUNTER_COUNT]; // -1 for an event that this machine or user doesn't have
};

// Returns whether it has any.
bool counters_open(struct counters *counters, const struct counter_event events[COUNTER_COUNT]);

// Reads and closes them. One that never counted is unknown.
void counters_close(struct counters *counters, struct reading readings[COUNTER_COUNT]);
