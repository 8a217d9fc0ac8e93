// What each process has mapped for execution.
#pragma once

#include "symbols/binary/binary.h"
#include "symbols/jit/jit.h"

struct region {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct binary *binary; // NULL for code that a runtime made
    bool is_precompiled;   // a .NET library
};

struct process {
    int32_t pid;
    ARRAY(struct region) regions; // in order, and apart
    enum runtime runtime;
    struct jit *jit; // NULL until it is needed
    uint64_t last_use;
    uint64_t next_reading; // /proc isn't read again before this tick of the clock
    bool is_complete;      // it has been followed since it began, or read from /proc
};

struct processes {
    ARRAY(struct process *) all; // by PID
    struct binaries binaries;
    uint64_t clock;
};

// Adds the process if it is new. It lives until it is removed, or until the next trim.
struct process *processes_get(struct processes *processes, int32_t pid);
void processes_remove(struct processes *processes, int32_t pid);
void processes_fork(struct processes *processes, int32_t parent_pid, int32_t child_pid);

// Forgets the least recently used processes and JIT maps, until the rest are within bounds.
void processes_trim(struct processes *processes);
void processes_free(struct processes *processes);

void process_map(struct processes *processes, struct process *process,
                 const struct mapping *mapping);

// Adds the mappings in /proc that aren't known yet, unless it did so a short while ago.
void process_read_mappings(struct processes *processes, struct process *process);

// NULL if nothing is mapped there. The region lives until the next change of mappings.
const struct region *process_find(const struct process *process, uint64_t address);
