// A study and a discipline, put together as work that can be replayed.
#pragma once

#include "forecast/infer/entries.h"
#include "forecast/replay/replay.h"

#define MOST_SPARE_WORKERS 2 // .NET's pool keeps trying a few threads more than it has processors

enum locking {
    LOCKING_NONE,
    LOCKING_WORK,         // each endpoint's part of its CPU time, but not waits inside that part
    LOCKING_ACROSS_WAITS, // the waits too
    // Samples don't show where a lock is taken: the second half, or all, of each sizeable run.
    LOCKING_HALF,
    LOCKING_ALL,
};

// How handlers share their threads. No recording shows this directly.
struct discipline {
    int places;   // handlers that run at once; 0 for as many as there are
    int64_t turn; // see struct lane
    bool loops;   // each serving thread has requests, and a queue, of its own
    enum order order;
    enum locking locking;
    // By endpoint: times that a request gives way and queues again, in moments too short to see.
    uint8_t yields[MOST_ENDPOINTS];
};

struct model {
    const struct study *study;
    struct discipline discipline;
    struct program program;
    uint32_t *loop_lanes;  // by thread; 0 for none
    uint32_t *first_steps; // by request, and one more
};

void model_build(struct model *model, const struct study *study,
                 const struct discipline *discipline);
void model_free(struct model *model);

// The entries and all the chores. The model must not move while the workload lives.
// Release the workload's jobs with ARRAY_FREE.
struct workload model_workload(const struct model *model, const entry_list *entries);

// The limit that was in force while recording.
struct limit model_recorded_limit(const struct study *study);

// The discipline under which a replay at the recorded size is most like the recording.
struct discipline discipline_choose(const struct study *study, int workers);
