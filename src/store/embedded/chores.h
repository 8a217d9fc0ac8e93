// What upkeep has left to do, kept in the catalog so that it outlives a crash. The chore of level 0
// merges an hour's blocks, and that of a higher level makes a bucket's rollup and tally.
//
// A chore is due once its bucket has been quiet for a second. That doubles with each pass, so that
// a back-fill is compacted at once, and a steady trickle isn't compacted after every upload.
// No rollup covers an hour whose chore of level 0 is pending.
#pragma once

#include "store/embedded/change.h"

#define CHORE_LONGEST_WAIT (128 * SECOND)

struct chore {
    struct place place;
    int64_t pending; // how often it was asked for since it was last done
    int64_t due;
};

// Returns whether it was pending already.
bool chore_request(struct catalog *catalog, struct place place, int64_t now);

// Finds one of the lowest level that is due by `horizon`.
bool chore_find(struct catalog *catalog, int64_t horizon, struct chore *chore);

// Whether any chore of a lower level is pending within the bucket.
bool chore_is_blocked(struct catalog *catalog, struct place place);

// It stays pending if it was asked for again meanwhile. Otherwise the level above is asked for.
void chore_finish(struct catalog *catalog, const struct chore *chore, int64_t now);

// For one that is blocked. What blocks it will ask for it again.
void chore_cancel(struct catalog *catalog, const struct chore *chore, int64_t now);

// For one that failed.
void chore_postpone(struct catalog *catalog, const struct chore *chore, int64_t now);

// Chores that are done are kept for a while, for their count of passes.
bool chores_have_stale(struct catalog *catalog, int64_t horizon);
void chores_forget_stale(struct catalog *catalog, int64_t horizon);

// Leaves out the rollups of a time that isn't over yet.
int64_t chores_count_waiting(struct catalog *catalog, int64_t now);
