// How busy the CPUs have been, from /proc/stat. `root` is as in host/process.h.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Clock ticks since boot. All zeroes if the kernel doesn't say.
struct cpu_ticks {
    uint64_t busy; // with the stolen ones
    uint64_t stolen;
};

// Summed over these CPUs, or over all if `count` is 0.
struct cpu_ticks cpu_ticks_read(const char *root, const int32_t *cpus, size_t count);
