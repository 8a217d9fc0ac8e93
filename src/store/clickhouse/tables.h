// The tables, and what their rows mean. docs/reference/clickhouse-tables.md has the design.
// Times are nanoseconds, `hour` and `born` count hours and days from the epoch, and ids are hashes.
// A row is written with its columns in this order.
#pragma once

#include "store/common/bundle.h"

// Beside a part's flags.
enum row_flag {
    ROW_HAS_SAMPLES = 1 << 16,
    ROW_HAS_STRETCH = 1 << 17,
    ROW_HAS_SPANS = 1 << 18,
    ROW_LACKS_LABELS = 1 << 19, // of a rollup: only LABEL_EVENT was kept
    ROW_IS_COPIED = 1 << 20,    // from an embedded store, where its spans may be in another row
};

// The arrays of samples start with two entries that speak of the row. So the sums by stack tell
// which rows they are of, from the same moment. These stand in place of their stacks.
enum head {
    HEAD_LENGTH,       // its duration is the length, and its count the number of requests
    HEAD_LENGTH_ALONE, // the same, where that number isn't known
    HEAD_UPLOADS,      // its duration is how many there are, and its count the sum of their ids
    HEAD_KINDS,        // no word has a lower id
};
#define HEAD_ENTRIES 2

// `magnitude` is the largest sum of any one column of the samples, in this unit. It tells whether
// ClickHouse's sums, which wrap around in silence, can be trusted.
#define MAGNITUDE_SHIFT 20
#define MAGNITUDE_LIMIT (INT64_MAX >> MAGNITUDE_SHIFT)

// No strand has more uploads in an hour, so counts of them can be added up.
#define MEMBER_LIMIT INT32_MAX

// What an upload and a rollup have in common. `slot` is the strand plus the hour. Its times run
// from `reach_start` to before `reach_stop`. `amounts` has an array for each of the strand's types.
#define COLUMNS_OF_BOTH                                                                            \
    "service UInt64, strand UInt64, hour Int64, slot UInt64, id UInt64, born Int64,"               \
    " written Int64, start Int64, stop Int64, span_length Int64, reach_start Int64,"               \
    " reach_stop Int64, flags UInt64, cpus Int64, requests Int64, millicores Int64,"               \
    " members UInt64, magnitude Int64, stacks Array(UInt64)@, labels Array(UInt64)@,"              \
    " counts Array(UInt64)@, durations Array(Int64)@, amounts Array(Array(Int64))@"

// The first columns of both, for writing.
struct row_facts {
    uint64_t service;
    uint64_t strand;
    int64_t hour;
    uint64_t id; // of a rollup: the sum of its uploads'
    int64_t born;
    int64_t written;
    struct interval interval;
    int64_t length;
    struct interval extent;
    uint64_t flags;
    int64_t cpus;
    int64_t requests;
    int64_t millicores;
    int64_t uploads;
};

#define SCHEMA_VERSION 1

static inline uint64_t slot_of(uint64_t strand, int64_t hour)
{
    return strand + (uint64_t)hour;
}
