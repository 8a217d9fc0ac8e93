// One cgroup's service while the agent watches it: its readings, and what becomes of its drafts.
#pragma once

#include "agent/budget.h"
#include "agent/discovery/discovery.h"
#include "agent/sender.h"
#include "record/watch.h"

// Times are on the records' clock.
struct service {
    struct placement placement;
    struct description description;
    struct subject *subject; // NULL while it isn't wanted
    int64_t found;
    int64_t settles; // until then, its labels may still change
    int64_t described;
    int64_t asked; // when a process of it was last asked about

    struct claim claim;
    int64_t observed;
    uint64_t samples_observed;
    uint64_t samples_sent;
    ARRAY(struct cpu_reading) readings; // of the present piece, since the epoch

    struct draft
        idle; // pieces in which nothing happened, as one; it has no stretch if there are none
};

// Where drafts go.
struct outlet {
    struct watch *watch;
    struct sender *sender;
    log_writer *log;
    int64_t piece;
};

// Adds a reading of its cgroup, if there is one to take. `time` is since the epoch.
bool service_read(struct service *service, int64_t time);

// Reads its cgroup if it has run since the last time, and brings its claim up to date.
void service_observe(struct service *service, const struct watch *watch);

// Takes over the draft.
void service_take_draft(struct service *service, const struct outlet *outlet, struct draft *draft);

// Sends the idle time that it has gathered.
void service_flush(struct service *service, const struct outlet *outlet);

void service_free(struct service *service);

// For record_options.take_piece.
bool service_take_piece(void *context, const struct profile *piece, struct error *error);
