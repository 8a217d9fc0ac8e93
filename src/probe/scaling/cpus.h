// The CPUs that a command is timed on, and how fast they are.
#pragma once

#include <sched.h>

#include "host/process.h"

cpu_set_t cpus_set(const int32_t *cpus, size_t count);

// Steps of a dependent chain in a nanosecond of CPU time, on each of these CPUs while all of them
// run it. That follows the clock rate, and not who else wants the CPUs.
double cpus_measure_speed(const int32_t *cpus, size_t count);
