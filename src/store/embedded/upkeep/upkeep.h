// Compaction, rollups and retention. One round runs at a time, and nothing else drops or marks a
// block of level 0, so one that a round has listed stays until that round changes it.
#pragma once

#include "store/embedded/chores.h"
#include "store/embedded/snapshot.h"

bool upkeep_start(struct embedded *store, struct error *error);
void upkeep_stop(struct embedded *store);

// A snapshot with one strand at hand.
struct job {
    struct snapshot snapshot;
    struct lineage lineage;
    const struct strand *strand;
};

// It is cancelled when the store closes. End it whatever the result.
bool job_begin(struct job *job, struct embedded *store, int64_t strand, struct error *error);
bool job_end(struct job *job, bool success);

// Both finish the chore.
bool merge_hour(struct job *job, const struct chore *chore);
bool rollup_make(struct job *job, const struct chore *chore);

// Takes one step of retention by age, if one is due.
bool retention_expire(struct embedded *store, bool *has_stepped, struct error *error);
// Takes the step that is nearest to being due, unless the store is empty.
bool retention_evict(struct embedded *store, bool *has_stepped, struct error *error);

// The bytes that the store would take if the catalog had no free pages and no log.
int64_t space_used(struct embedded *store);
// Gives the catalog's free pages back, if there are more than `slack` bytes of them.
bool space_reclaim(struct embedded *store, int64_t slack, struct error *error);
// Empties the catalog's log, unless a reader needs it for longer than the wait.
void space_trim_log(struct embedded *store, int wait_milliseconds);
