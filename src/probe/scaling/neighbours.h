// Follows which other processes hold a command's CPUs, from the records of whole CPUs. Their stacks
// are never named, which would make the recorder a noisy neighbour itself.
#pragma once

#include "expect/scaling/trace.h"
#include "record/id_map.h"
#include "record/kernel/ordering.h"

struct neighbour;

struct turn {
    int64_t time;                   // on the records' clock
    uint32_t cpu;                   // index in `cpus`
    const struct neighbour *holder; // NULL for none
};

struct neighbours {
    // The caller sets these, and zeroes the rest.
    const int32_t *cpus;
    size_t cpu_count;

    struct id_map by_pid;
    ARRAY(struct neighbour *) all;
    ARRAY(const struct neighbour *) holders; // for each of `cpus`
    ARRAY(struct turn) turns;
};

// As for `see_record` in struct record_options.
void neighbours_see(struct neighbours *neighbours, const struct raw_record *record, bool is_target);

// Adds the turns to the trace, whose times are `offset` ahead of the records'.
void neighbours_tell(const struct neighbours *neighbours, struct trace *trace, int64_t offset);

void neighbours_free(struct neighbours *neighbours);
