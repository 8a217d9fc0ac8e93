// Runs jobs on threads, in lanes that don't hold each other up. A lane's threads start when there
// is work, and end when there has been none for a while.
#pragma once

#include <sys/queue.h>

#include "server/route.h"

#define LANE_COUNT (LANE_FORECAST + 1)

// Why the lanes cancelled a job.
enum eviction {
    EVICTION_NONE,
    EVICTION_STOP,
    EVICTION_CROWDED,   // memory ran out, and something else had much of it
    EVICTION_TOO_LARGE, // memory ran out for this job alone
};

struct job {
    atomic_bool *cancelled;
    _Atomic enum eviction eviction; // set before `cancelled`

    // The lanes' own.
    TAILQ_ENTRY(job) link;
    struct pool *pool;
    bool had_room; // when it started
    bool computes; // until it calls waiting_begin(), which lets the next one start
};

struct lanes_options {
    // The process's own memory. From three quarters of it, each lane runs one job at a time. Past
    // it, the job that has run longest is cancelled.
    size_t memory_limit;
    void (*run)(struct job *job);
    // Ends each job that was queued, even one that was cancelled before it ran. It must not block.
    void (*finish)(struct job *job);
};

struct lanes;

// Its threads take no signals. NULL on failure.
struct lanes *lanes_start(const struct lanes_options *options, struct error *error);

// Fails with ERROR_BUSY if the lane's queue is full, and with ERROR_UNAVAILABLE after closing.
bool lanes_submit(struct lanes *lanes, enum lane lane, struct job *job, struct error *error);

struct lane_load {
    const char *name;
    size_t queued;
    size_t running;
};

struct lane_load lanes_load(struct lanes *lanes, enum lane lane);

// Takes no more jobs, and waits for those that it has. Forecasts are cancelled at once, queries
// after `grace`, and ingest never.
void lanes_close(struct lanes *lanes, int64_t grace);

void lanes_free(struct lanes *lanes); // after closing; accepts NULL

// How many uploads may wait for a commit at once.
size_t lanes_count_writers(void);
