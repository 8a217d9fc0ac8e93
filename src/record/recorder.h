// The recorder's state, shared by the files that set it up, run it and judge the result.
#pragma once

#include "base/units.h"
#include "record/kernel/clocks.h"
#include "record/plan.h"
#include "record/target.h"
#include "record/tracker.h"

struct recorder {
    struct record_options options;
    struct record_summary summary;
    struct clocks clocks;
    struct target target;
    struct event_plan plan;
    struct event_set events;
    struct ordering ordering;
    struct namer *namer;
    struct tracker tracker;
    bool polls_members; // the kernel can't pick out this cgroup, so its list of processes is read

    // These times are on the records' clock.
    int64_t start;
    int64_t deadline;
    int64_t piece_start;
    int64_t next_reading;

    int cpus;
    int64_t cpu_time_at_start; // by the kernel's accounts; -1 when unknown
    size_t tasks_after_sweep;
    size_t warnings_sent;
};

// attach.c: starts the events, and tells the tracker of the threads that exist already.
bool recorder_attach(struct recorder *recorder, struct error *error);

// attach.c: tells the tracker of processes that it doesn't know. False when a cgroup is gone.
bool recorder_admit_processes(struct recorder *recorder);

// record.c: passes the records up to `horizon` to the tracker.
void recorder_drain(struct recorder *recorder, int64_t horizon);

// audit.c: warns of whatever makes the finished recording less than it seems.
void recorder_audit(struct recorder *recorder);
