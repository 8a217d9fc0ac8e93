// The store as it was at one moment. The files that it refers to stay until it ends.
#pragma once

#include "store/common/expiries.h"
#include "store/embedded/lineage.h"
#include "store/embedded/state.h"

struct snapshot {
    struct embedded *store;
    struct catalog *catalog;
    int64_t commits;
    struct store_read read; // its range is cut to the times that can be stored
    struct error *error;
    const struct lineage *lineage; // the series being read
    struct expiries expiries;
    size_t damaged; // how many blocks were missed
};

// `read` may be NULL. End it whatever the result, and pass that as `success`. Ending adds any
// failure of the catalog.
bool snapshot_begin(struct snapshot *snapshot, struct embedded *store,
                    const struct store_read *read, struct error *error);
bool snapshot_end(struct snapshot *snapshot, bool success);

// Calls `visit` once for each of the read's series that exists, with `lineage` set.
bool snapshot_each_series(struct snapshot *snapshot, bool (*visit)(void *context), void *context);

// The series' blocks of level 0 that reach into a range, for one strand. Free the list.
block_list snapshot_list_leaves(struct snapshot *snapshot, const struct strand *strand,
                                struct interval range);

// The block is of the series being read. If it is missing and of level 0, the read's warnings say
// so. A damaged one is reported to upkeep. Free the bundle whatever the result.
enum load snapshot_load(struct snapshot *snapshot, const struct block *block,
                        struct dictionary *dictionary, struct bundle *bundle);

void snapshot_warn_damaged(struct snapshot *snapshot, const struct block *block);
