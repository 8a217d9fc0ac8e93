// Turns ordered records into a draft of the timeline. It decides which threads belong to the
// target, and follows what each CPU is running.
//
// What holds of its events: a thread's switches in and out alternate, except across a loss, and its
// exit is its last event.
#pragma once

#include "record/kernel/events.h"
#include "record/kernel/ordering.h"
#include "record/tasks.h"

struct cpu_state {
    struct task *task; // NULL while it runs something else
    int64_t since;
    bool heard; // a record has come from it
};

struct tracker {
    // The caller sets these, and zeroes the rest.
    const struct event_plan *plan;
    struct record_summary *summary; // the tracker keeps its counts
    struct task_table table;
    bool sees_everything; // records come from every thread of the machine
    bool takes_everyone;  // else only known processes and those that they fork
    int32_t launch_pid;   // a process that joins at its exec
    int64_t start;        // earlier samples and switches are dropped
    int64_t epoch_offset;
    int32_t lane; // the namer's

    ARRAY(struct cpu_state) cpus; // by number
    struct draft draft;
    int64_t last_fork;
    uint64_t throttles; // times that the kernel paused sampling
};

void tracker_take(struct tracker *tracker, const struct raw_record *record);

// Adds a thread that was found in /proc. False if it is known already.
bool tracker_admit(struct tracker *tracker, struct task_ids ids);

// Ends the thread, at `time` or when it last left the CPU, and forgets it.
void tracker_retire(struct tracker *tracker, struct task *task, int64_t time);

// Readies the draft to be handed over. No record after `end` may have been taken.
void tracker_close_draft(struct tracker *tracker, int64_t end);

// Moves out a draft that stands by itself. No record at or after `end` may have been taken, and
// none before `end + 1` may follow. A thread on a CPU is preempted just before the end, and if
// switches go on, it is switched in again just after.
void tracker_cut(struct tracker *tracker, int64_t end, bool switches_go_on, struct draft *draft);

// Makes room for the CPU if it is new.
struct cpu_state *tracker_cpu(struct tracker *tracker, int number);

void tracker_free(struct tracker *tracker);
