// What a perf recording holds, as both its text and its binary form are read into a sink.
#pragma once

#include "base/input.h"
#include "base/units.h"
#include "formats/thread_labels.h"

struct address_namer;

// How to print a recording so that it has everything, for remedies.
#define PERF_SCRIPT_COMMAND                                                                        \
    "perf script --header --ns --show-switch-events --show-task-events --show-lost-events -F +pid"

// Far enough for any real clock, and low enough that no sum of two times overflows.
#define PERF_SECONDS_LIMIT UINT64_C(3000000000)
#define PERF_NO_TIME INT64_C(-1)
#define PERF_EVENT_LIMIT 16384
#define PERF_CPU_LIMIT 65536

// A thread as perf names it. 0 is the idle task or unknown, and -1 is one that has been reaped.
// `tid` is UNKNOWN_TID where the recording has no ids.
struct perf_task {
    int32_t pid;
    int32_t tid;
    uint32_t name; // string id; empty when unknown
};

struct perf_sample {
    int64_t time; // on perf's clock, or PERF_NO_TIME
    struct perf_task task;
    uint32_t event;  // string id, with modifiers and terms: "cycles:u"; empty when not printed
    uint64_t period; // in the event's own unit; 0 when not printed
    uint32_t stack;
};

enum perf_change_kind {
    PERF_SWITCH_IN,
    PERF_BLOCK,
    PERF_PREEMPT,
    PERF_FORK, // `other` made `task`
    PERF_EXIT,
    PERF_NAME,
    PERF_EXEC,   // a new name, from a new program
    PERF_WAKING, // `task` was woken while `other` was on the CPU
    PERF_WAKEUP, // the same, as sched_wakeup tells it: a little later, and perhaps on another CPU
    PERF_TRACED_SWITCH_IN, // these four are what sched_switch tells
    PERF_TRACED_BLOCK,
    PERF_TRACED_PREEMPT,
    PERF_TRACED_EXIT,
    PERF_CHANGE_KIND_COUNT,
};

// Something that happened to a thread. At time 0, a fork or a name tells of one that was there
// before the recording.
struct perf_change {
    int64_t time;
    enum perf_change_kind kind;
    struct perf_task task;
    struct perf_task other;
};

// How an event was set up. One of the two numbers is 0.
struct perf_event_setting {
    uint32_t event; // string id
    uint64_t frequency;
    uint64_t period;
};

// What a recording says of itself. All zeroes for text without `--header`.
struct perf_header {
    uint32_t host; // string id
    int cpus;
    bool names_clock;
    bool wall_clock;      // adding `clock_offset` to a time gives one since the epoch
    int64_t clock_offset; // 0 unless `wall_clock` holds
    ARRAY(struct perf_event_setting) settings;
};

// Whether a time plus the header's offset is since the epoch. No machine has been up for 31 years.
static inline bool perf_header_is_wall_clock(const struct perf_header *header, int64_t first_time)
{
    return header->wall_clock || (!header->names_clock && first_time > 1000000000 * SECOND);
}

// A file holds one recording, or several if they were joined. Each goes from `begin` to `end`, and
// its header lives as long. Changes come only with a time and a thread id.
struct perf_sink {
    bool (*begin)(void *context, const struct perf_header *header, struct error *error);
    void (*add_sample)(void *context, const struct perf_sample *sample);
    void (*add_change)(void *context, const struct perf_change *change); // may be NULL
    void (*add_loss)(void *context, int64_t time, uint64_t count);
    bool (*end)(void *context, struct error *error);
    void *context;
    bool wants_traced; // samples of tracepoints and probes
};

// What a reader of either form is given.
struct perf_source {
    struct input *input;
    struct dictionary *dictionary;
    note_list *warnings;
    const struct address_namer *namer; // may be NULL
};

typedef bool perf_reader(const struct perf_source *source, const struct perf_sink *sink,
                         struct error *error);
