// An embedded store in a temporary folder, with a clock that the test sets, and a disk that fails
// when it is told to: for segments through the store's own hook, and for the catalog through
// SQLite's.
#pragma once

#include "oracle.h"
#include "store/common/limits.h"
#include "store/embedded/embedded.h"

extern struct rig {
    struct embedded_options options;
    _Atomic int64_t now;
    atomic_long operations;  // writes, syncs, truncations and renames so far
    struct interval failing; // those with these numbers fail
    atomic_long page_writes; // to the catalog and its logs
    long page_stride;        // only one in so many of them counts as an operation
    atomic_bool is_unsynced; // the catalog's log has writes that no sync has followed
} rig;

// The folder is removed at exit.
void rig_start(void);
// Empties the folder, and puts everything in `rig` back as it was.
void rig_reset(void);

struct store *rig_open(void);
void rig_keep_up(struct store *store);

// A path beside the store's folder, or within it as "store/...". It lasts until the next call.
const char *rig_path(const char *name);

// Replaces a folder with a copy of another. One that is missing counts as empty.
void rig_copy(const char *from, const char *to);

// What the files at a path add up to, and how many there are.
struct usage {
    int64_t bytes;
    int64_t files;
};
struct usage rig_measure(const char *name);

// Asserts that a check finds nothing wrong. Returns the size of all that the catalog knows.
int64_t rig_check(const char *checked);
