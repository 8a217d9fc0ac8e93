// A process's compiled code: keeps its map up to date, and asks a JVM to write one.
#pragma once

#include "symbols/account.h"
#include "symbols/jit/jvm.h"

enum runtime {
    RUNTIME_OTHER,
    RUNTIME_NODE,
    RUNTIME_JVM,
    RUNTIME_DOTNET,
};

struct jit {
    struct jit_map map;
    struct jit_source source;
    enum runtime runtime;
    int32_t pid;
    uint32_t serial; // never reused
    uint64_t sample; // the last one for which the map was updated
    bool may_ask;
    bool skips_callers; // a JVM that uses the frame pointer's register for other things
    struct jvm jvm;
    int64_t asked;  // when, on the monotonic clock
    int64_t credit; // how long asking may take from then on
};

// The runtime that a binary of this name is part of.
enum runtime jit_runtime_of(const char *name);

// `recording_start` bounds the age of the map, should the process have ended already.
struct jit *jit_new(int32_t pid, enum runtime runtime, bool may_ask, time_t recording_start);
void jit_free(struct jit *jit); // accepts NULL

// NULL if the map doesn't cover the address. `sample` is a number that differs between samples.
const struct jit_entry *jit_find(struct jit *jit, uint64_t address, uint64_t sample,
                                 struct account *account);

// Why an address wasn't found.
enum fault jit_fault(const struct jit *jit);
