// Finds a verdict that this server remembers or another has reached, or else claims its forecast.
#pragma once

#include "range/fleet/cache.h"

// For one request.
struct fleet_share {
    struct store *store;
    struct fleet_cache *cache;       // may be NULL
    const struct progress *progress; // may be NULL
    bool is_alone;                   // a claim failed, and each further one would wait to fail too
};

// All zeroes is no claim.
struct fleet_claim {
    struct fleet_key key;
    struct shared_task task;
    bool is_held;
};

// Fills the verdict with TASK_DONE. What can't be claimed or read is ours, so this never fails.
// A held claim is kept if it is for this key, and else released.
enum task_state fleet_share_claim(struct fleet_share *share, struct fleet_claim *claim,
                                  struct fleet_key key, struct fleet_verdict *verdict);

// After TASK_OURS.
void fleet_share_finish(struct fleet_share *share, struct fleet_claim *claim,
                        const struct fleet_verdict *verdict);

// Leaves the forecast to others, if the claim is still held.
void fleet_share_release(struct fleet_share *share, struct fleet_claim *claim);
