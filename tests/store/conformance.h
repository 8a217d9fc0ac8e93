// What any store that takes writes must do. A kind of store runs these by giving a subject.
#pragma once

#include "oracle.h"

struct subject {
    void (*reset)(void); // removes all data; no store is open
    struct store *(*open)(void);
    void (*keep_up)(struct store *store); // does any compaction now
    bool reads_one_moment; // else a read may miss one write that is under way, and see a later one
};

// Returns how many failed.
int conformance_run(const char *name, const struct subject *given);
