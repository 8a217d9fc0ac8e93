// The records that tell what happened to threads: PERF_RECORD_* lines and scheduler tracepoints.
// Both functions pass over records of other kinds, and return false for a malformed one.
#pragma once

#include "formats/perf/records.h"

// A record's prefix, and where to send what its body says.
struct perf_origin {
    int64_t time;
    struct perf_task task;
    struct dictionary *dictionary;
    const struct perf_sink *sink;
    bool wants_changes; // the sink takes them, and the record has a time and a thread id
};

// `body` is what follows "PERF_RECORD_".
bool perf_read_side_record(const struct perf_origin *origin, struct text body);

// `name` is like "sched:sched_waking".
bool perf_read_tracepoint(const struct perf_origin *origin, struct text name, struct text fields);
