// What this machine lets this user record, found by trying each thing.
#pragma once

#include <stdbool.h>

enum right_kind {
    RIGHT_SAMPLING,       // CPU samples of the user's own processes; nothing works without it
    RIGHT_KERNEL_STACKS,  // samples and stacks in the kernel
    RIGHT_SWITCHES,       // context switches
    RIGHT_WAKES,          // the tracepoint sched:sched_waking
    RIGHT_WHOLE_CPUS,     // events for each CPU, which --cgroup and -a need
    RIGHT_KERNEL_SYMBOLS, // addresses in /proc/kallsyms
    RIGHT_COUNT,
};

struct right {
    const char *key;   // for JSON: "kernel_stacks"
    const char *title; // for people: "Kernel stacks"
    const char *loss;  // whole sentences: what the recording and the forecast lose without it
    bool granted;
    char cause[200];  // a clause: "kernel.perf_event_paranoid is 2". Empty when granted
    char remedy[320]; // whole sentences, with the exact sysctl or capability. Empty when granted
};

struct rights {
    struct right items[RIGHT_COUNT]; // by enum right_kind
    bool paranoid_known;             // false on a kernel without perf events
    int paranoid;                    // kernel.perf_event_paranoid
};

// Opens a few events and closes them again. It changes nothing.
void rights_probe(struct rights *rights);

// One step of that. `reason` is the errno value that opening the event gave, or 0, and `level` is
// the highest paranoia that allows it. RIGHT_SAMPLING is judged first.
void right_judge(struct rights *rights, enum right_kind kind, int reason, int level);
