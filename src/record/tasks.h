// The threads and processes of the target that are alive, and their place in the current piece.
#pragma once

#include "record/id_map.h"
#include "record/kernel/records.h"
#include "record/namer.h"

#define NO_CPU (-1)

struct task {
    struct thread facts; // `serial` is 0 until it first appears in a piece
    struct thread_name name;
    uint32_t index; // in the draft's threads, or NO_ID
    int cpu;        // that it is running on, or NO_CPU
    bool active;    // it has had an event or a sample
    bool loading;   // in an exec, with the registers of the program before
    bool woken;     // since its last switch
    enum {
        TASK_ALIVE,
        TASK_EXITING, // past the kernel's record of its exit, but not yet off the CPU for good
        TASK_GONE,    // its exit is in a piece; it is kept so that stray records don't revive it
    } life;
    size_t last_block; // while exiting: its latest event, if that is a block; else SIZE_MAX
};

struct process {
    size_t threads; // that are TASK_ALIVE
    bool looked_up; // `nested` is known
    bool nested;    // in a PID namespace below ours
};

// Give it `namer` and `root`, and zeroes.
struct task_table {
    struct namer *namer;
    const char *root; // as in host/process.h
    struct id_map tasks;
    struct id_map processes;
    uint32_t serials;
    // May be NULL. Tables that share it keep there the table of each thread id.
    struct id_map *directory;
};

typedef ARRAY(struct task *) task_list;

static inline struct task *tasks_find(const struct task_table *table, int32_t tid)
{
    return id_map_find(&table->tasks, tid);
}

static inline bool tasks_have_process(const struct task_table *table, int32_t pid)
{
    return id_map_find(&table->processes, pid) != NULL;
}

// The thread id must not be in the table. `parent` may be NULL.
struct task *tasks_add(struct task_table *table, struct task_ids ids, const struct task *parent);

// Asks /proc for what records don't say: its name, and its id in its PID namespace.
void tasks_look_up(const struct task_table *table, struct task *task);

// Makes it TASK_EXITING. A process ends with its last thread.
void tasks_mark_exiting(struct task_table *table, struct task *task);

void tasks_remove(struct task_table *table, struct task *task);

// Gives the task an index in the draft, if it has none yet, and returns it.
uint32_t tasks_enter(struct task_table *table, struct task *task, struct draft *draft);

void task_rename(struct task *task, const char *name, struct draft *draft);

// All tasks, in no order. Release the list with ARRAY_FREE().
task_list tasks_list(const struct task_table *table);

void tasks_free(struct task_table *table);
