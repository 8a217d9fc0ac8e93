// One round of upkeep: retention, the limit on size, damage, and the chores that are due.
#pragma once

#include "store/embedded/upkeep/upkeep.h"

#define ROUND_LENGTH SECOND // so that compaction and retention take turns
#define EVICTED_SHARE 20    // of the limit, beyond what it takes to get under it

// The caller sets the first three.
struct round {
    struct embedded *store;
    int64_t horizon; // chores that are due by then are done
    struct error *error;
    int64_t deadline; // by the monotonic clock
    bool has_more;
};

// Retention and the chores may each take `length`.
bool round_run(struct round *round, int64_t length);

// Parts of it.
bool round_do_chores(struct round *round, int64_t length);
bool round_keep_to_limit(struct round *round);
