// Copies an embedded store into ClickHouse, which servers may be using meanwhile. What is there
// already is left alone, so a copy may be cut short and run again.
#pragma once

#include "store/clickhouse/clickhouse.h"
#include "store/embedded/inspect.h"

// A measure of a series in which ClickHouse doesn't agree with the folder.
struct copy_difference {
    char *series;  // as a selector
    char *measure; // "uploads", or "total of 'cpu'"
    int64_t expected;
    int64_t found;
};

struct copy_report {
    struct inspection inspection; // its segments and bytes aren't counted
    int64_t written;              // uploads, by this run
    int64_t stretches;            // these two are the folder's
    int64_t spans;
    ARRAY(struct copy_difference) differences;
};

struct copy_options {
    const char *folder; // no server may be running on it
    struct clickhouse_address address;
    const struct progress *progress; // may be NULL

    // The rest is for tests, and 0 gets the default.
    int64_t (*clock)(void);
    size_t insert_size;
};

// Finding damage or a difference is no failure. SIGPIPE must be ignored. Free the report whatever
// the result.
bool store_copy(const struct copy_options *options, struct copy_report *report,
                struct error *error);
void copy_report_free(struct copy_report *report);
