// What has been learnt of a trace so far. The readers of its blocks give NULL, or what is wrong.
// A block that is too short fails their cursor instead.
#pragma once

#include "base/bytes.h"
#include "formats/nettrace/samples.h"

enum event_use {
    EVENT_OTHER,
    EVENT_THREAD_SAMPLE,
    EVENT_METHOD,
    EVENT_MODULE,
    EVENT_CPU_SAMPLE,
    EVENT_SYMBOL,
    EVENT_MAPPING,
};

struct trace_thread {
    uint64_t process;
    uint64_t id;
    uint32_t name; // string id
    bool is_defined;
    bool has_sequence;
    uint32_t sequence;   // of the last event that it wrote
    int64_t last_sample; // or 0
};

struct trace_stack {
    size_t start; // in `stack_bytes`
    size_t size;
    uint32_t addresses; // in the samples' `address_lists`; NO_ID until it is sampled
};

struct trace {
    struct sample_stream *stream;
    bool is_plain; // version 6
    uint64_t process;
    uint64_t start_ticks;
    uint64_t ticks_per_second; // 0 before the first block
    uint64_t lost_events;

    // Each table gives the place in the array after it.
    struct intern_table type_ids;
    ARRAY(enum event_use) types;
    struct intern_table thread_ids;
    ARRAY(struct trace_thread) threads;
    // These last until the next sequence point.
    struct intern_table stack_ids;
    ARRAY(struct trace_stack) stacks;
    byte_list stack_bytes;

    struct code_names names;
    struct trace_samples samples;
};

// tables.c
const char *trace_read_start(struct trace *trace, struct cursor *block);
const char *trace_read_stacks(struct trace *trace, struct cursor *block);
void trace_read_sequence_point(struct trace *trace, struct cursor *block);
void trace_read_threads(struct trace *trace, struct cursor *block);
void trace_read_removed_threads(struct trace *trace, struct cursor *block);
void trace_read_plain_types(struct trace *trace, struct cursor *block);
void trace_read_type(struct trace *trace, struct cursor *payload);

// By its id up to version 5, and by its index from 6. It is added if it is new, which moves others.
struct trace_thread *trace_find_thread(struct trace *trace, uint64_t key);

// Counts the events that a thread has lost, given that it has tried to write up to `sequence`.
void trace_catch_up(struct trace *trace, struct trace_thread *thread, uint32_t sequence);

// events.c. Up to version 5, the types of events are written as events too.
const char *trace_read_events(struct trace *trace, struct cursor *block, bool are_types);
