// Sets what was measured beside what is expected, and picks the next step of tuning.
// Every figure is for one call of the kernel, and one that isn't known is NAN.
#pragma once

#include "base/error.h"
#include "expect/machine.h"
#include "expect/tuning/optimum.h"

enum domain {
    DOMAIN_MEMORY,
    DOMAIN_IN_CORE,
    DOMAIN_MULTICORE,
    DOMAIN_OS,
    DOMAIN_COUNT, // also none
};

enum step {
    STEP_UNKNOWN,
    STEP_INTERCHANGE,
    STEP_TILE,
    STEP_PAD,
    STEP_VECTORISE,
    STEP_UNROLL,
    STEP_PARALLELISE,
    STEP_CUT_OS_TIME,
    STEP_STOP,
};

struct metric {
    enum provenance provenance; // of the value
    double value;
    double expected;
};

struct level_gap {
    struct metric misses;
    struct metric intensity; // FLOPs for each byte filled into the level; infinite without a miss
    size_t source;           // the machine's level that fills it
    double factor;           // as for a domain
};

struct gaps {
    struct optimum optimum;
    struct machine machine;
    struct timing timing; // as it was measured, over all calls
    double calls;
    double executed_flops;
    double compute_scaling; // the peak of all cores over that of one
    bool is_other_work;     // the command doesn't do what the source says, so nothing is compared

    struct metric seconds; // these two are expected of as many cores as it has threads
    struct metric gflops;
    struct level_gap levels[MEASUREMENT_MOST_LEVELS];
    struct metric instructions_per_flop;
    struct metric vector_bits; // that most FLOPs were done with
    struct metric cores;       // busy on average
    struct metric os_share;

    // The time that a domain would take by itself, over the least that one core needs. For
    // multicore, what all of the cores would gain.
    double factors[DOMAIN_COUNT];
    enum domain largest;
    enum step step;
    enum domain step_domain;
    size_t step_level; // for a step in the memory domain
};

// `calls` is how often the command runs the kernel; 0 to find that out.
void gaps_assess(const struct optimum *optimum, const struct machine *machine,
                 const struct measurement *measurement, double calls, struct gaps *gaps,
                 note_list *warnings);
