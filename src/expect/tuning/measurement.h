// What one run of a command spent in a kernel, over all its calls. It holds no pointers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MEASUREMENT_MOST_LEVELS 4

enum provenance {
    PROVENANCE_UNKNOWN,   // it isn't known
    PROVENANCE_MEASURED,  // on the real CPU
    PROVENANCE_SIMULATED, // by valgrind
};

struct reading {
    enum provenance provenance;
    double value;
};

enum width {
    WIDTH_SCALAR,
    WIDTH_128,
    WIDTH_256,
    WIDTH_COUNT, // valgrind runs nothing wider
};

// Of the fastest run.
struct timing {
    bool is_apart;          // from set-up; else the figures are the whole command's
    bool is_disturbed;      // its threads had to wait for a CPU
    double seconds;         // in which at least one thread ran the kernel
    double cpu_seconds;     // over all threads
    struct reading os_time; // the part of those that was spent in the OS
    int threads;
    double command_seconds; // from start to end
    double slowest_seconds; // as `seconds`, of the slowest run
    int runs;
};

struct measurement {
    struct timing timing;

    bool counts_are_apart; // as in the timing, for all that follows
    struct reading instructions;
    struct reading misses[MEASUREMENT_MOST_LEVELS]; // from L1 outwards
    struct reading flops;                           // that were executed
    double flops_by_width[WIDTH_COUNT];             // known with `flops`
    double calls;                                   // 0 when unknown, as once it is inlined
};
