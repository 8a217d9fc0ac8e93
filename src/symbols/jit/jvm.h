// Asks a HotSpot JVM (17 or later) to write its map, as `jcmd PID Compiler.perfmap` does, but
// without starting a second JVM.
#pragma once

#include "symbols/jit/jit_map.h"

// All zeroes is a JVM that hasn't been asked.
struct jvm {
    bool signalled;
    bool refused; // it is never asked again
    bool waiting; // for an answer on `connection`
    int connection;
};

// Whether the flag is on its command line or in its environment.
bool jvm_has_flag(int32_t pid, const char *flag);

// Takes a request as far as it gets in `patience` nanoseconds. The next call carries on from there.
// True when the map has been written.
bool jvm_ask(struct jvm *jvm, int32_t pid, const struct jit_source *source, int64_t patience);

void jvm_free(struct jvm *jvm, const struct jit_source *source);
