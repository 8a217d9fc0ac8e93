// The flags that say which runtime, and where it runs, for `plan` and `explain` alike.
#pragma once

#include "options/flags.h"
#include "runtime/runtime.h"

#define WANTS_CPUS "a whole number from 1 to 4096"

// What isn't given is 0.
struct runtime_flags {
    enum runtime_kind kind;
    struct runtime_version version;
    enum runtime_os os;
    bool has_os;
    int cpus;
};

struct flag_group runtime_flags_group(struct runtime_flags *flags);
