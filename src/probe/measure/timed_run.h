// Runs a command once, and samples it to tell the kernel's time from that of its set-up.
#pragma once

#include "base/error.h"
#include "expect/tuning/measurement.h"
#include "probe/measure/kernel_place.h"

#define TIMED_RUN_FREQUENCY 1999

struct timed_run {
    struct timing kernel; // all zeroes if no sample was in it
    struct timing command;
    uint64_t kernel_samples;
};

// The command's stdout goes to stderr. One that fails is an error.
bool timed_run_make(char *const *command, const struct kernel_place *place, struct timed_run *run,
                    struct error *error);
