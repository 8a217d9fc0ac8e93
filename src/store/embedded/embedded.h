// The store in a folder of its own: a SQLite catalog, and immutable column segments.
#pragma once

#include "store/store.h"

// What is 0 gets its default. An age counts from the later of the data's own time and its upload.
struct embedded_options {
    const char *folder;
    int64_t retention;          // of sums
    int64_t timeline_retention; // of single samples, timelines and spans
    uint64_t disk_limit;        // in bytes; 0 for none
    size_t series_limit;
    // Told of upkeep that failed, and of damage. May be NULL. Called from any thread.
    void (*log)(const char *line);

    // The rest is for tests.
    int64_t (*clock)(void);
    // Asked before each write, sync and rename of a segment. Returns an errno to fail with, or 0.
    int (*fault)(void);
    bool has_no_thread; // only embedded_keep_up() does upkeep
};

// Makes the folder if need be, and locks it. Upkeep runs on a thread of its own, which takes no
// signals. NULL on failure.
struct store *embedded_open(const struct embedded_options *options, struct error *error);

// Does all the compaction and retention that there is to do, without waiting for a quiet moment.
bool embedded_keep_up(struct store *store, struct error *error);
