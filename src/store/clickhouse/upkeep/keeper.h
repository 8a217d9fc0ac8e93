// Upkeep. Any number of servers may do the same step at once, so claims only spare them the work.
#pragma once

#include "store/clickhouse/policy.h"

struct keeping {
    struct clickhouse *store;
    struct progress progress;
    int64_t round;        // names the claims; 0 makes none
    struct policy policy; // as read just before retention
    struct error *error;
};

bool keeper_start(struct clickhouse *store, struct error *error);
void keeper_stop(struct clickhouse *store);

// Does a step, unless another server has claimed it in this round.
bool keeping_share(struct keeping *keeping, uint64_t name, bool (*step)(void *context),
                   void *context);

// In roll_up.c. Rolls up the hours that are over, of the uploads born on these days. With
// `is_shared`, it leaves what other servers have claimed.
bool keeping_roll_up(struct keeping *keeping, struct interval days, bool is_shared);

// In expire.c.
bool keeping_expire(struct keeping *keeping);
