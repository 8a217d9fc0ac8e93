// Opens the kernel's events, and the rings that they write into: one of each kind for each CPU.
#pragma once

#include "host/process.h"
#include "record/kernel/tracepoint.h"

enum event_purpose {
    PURPOSE_TRACKING, // forks, exits, names, mappings and context switches
    PURPOSE_SAMPLING,
    PURPOSE_WAKING,
    PURPOSE_SWITCHING, // context switches alone
};

// What to ask the kernel for.
struct event_plan {
    int64_t period;
    uint32_t stack_bytes; // of the user stack to copy with each sample; 0 for none
    bool kernel;
    bool switches;
    bool wakes;
    struct wake_layout wake_layout;
};

// Where an event counts.
struct event_scope {
    enum {
        SCOPE_CPU,
        SCOPE_CGROUP, // while a thread of the cgroup is on the CPU
        SCOPE_THREAD, // and whatever it makes from then on
        SCOPE_LAUNCH, // the same, from its next exec
    } kind;
    int id; // the cgroup's open folder, or the thread
};

// All zeroes is an empty set.
struct event_set {
    ARRAY(struct ring) rings; // RING_KIND_COUNT for each CPU in turn
    ARRAY(int) descriptors;
    size_t in_window; // how many of the descriptors, at their end, are the window's
    bool shrunk;      // the limit on locked memory made the rings smaller than planned
};

// Whether the kernel takes such an event. Returns 0 or an errno value.
int event_try(const struct event_plan *plan, enum event_purpose purpose, struct event_scope scope);

// For the CPUs that are online.
bool events_make_rings(struct event_set *set, const struct event_plan *plan, struct error *error);

// Starts all planned events in this scope, on every CPU. Returns 0 or an errno value.
int events_attach(struct event_set *set, const struct event_plan *plan, struct event_scope scope);

// Adds context switches and any planned wake-ups, for whole CPUs, to events that were attached
// without them. Returns 0 or an errno value; after a failure, none of them runs.
int events_open_window(struct event_set *set, const struct event_plan *plan);

// They are closed and not just disabled, so that the scheduler pays nothing for them meanwhile.
void events_close_window(struct event_set *set);

// Waits until a ring is filling up, a signal is handled, or the time is over. It also ends, and
// returns true, once the file `other` is readable. That may be -1.
bool events_wait(const struct event_set *set, int other, int64_t patience);

// The rings keep what they hold.
void events_stop(const struct event_set *set);

void events_free(struct event_set *set);
