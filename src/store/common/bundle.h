// What a block holds: one .corecast segment with the rows of many uploads, which share its
// dictionary. A section before the others says which rows are whose.
#pragma once

#include "formats/corecast/segment.h"

// Stores hold the numbers of these kinds and flags.
enum block_kind {
    KIND_SAMPLES,
    KIND_SUMS,     // samples summed by stack, as one part
    KIND_SCHEDULE, // timelines
    KIND_SPANS,    // it has no parts
    KIND_COUNT,
};

enum part_flag {
    PART_SPREADS = 1, // its length is spread over its interval, and doesn't all count at its start
    PART_IS_RECORDING = 2,
    PART_HAS_SCHEDULE = 4,
    PART_LENDS_SAMPLES = 8, // the timeline's samples are rebuilt from the profile's
    PART_SAW_LAUNCH = 16,
    PART_SAMPLED_BY_CPU = 32,
    PART_IS_ANONYMOUS = 64,
};

#define PART_KEY_MASK 0xfffffff // what a part has of its upload's key

// One upload's share. Each member is a column, tagged by its place: add only at the end.
struct part {
    int64_t start;
    int64_t span;
    int64_t gaps; // the span less the length
    int64_t flags;
    int64_t key; // with the start, pairs a profile and its timeline
    int64_t cpus;
    int64_t requests;
    int64_t millicores;
    int64_t rows;
    int64_t clock_offset;
    int64_t unsampled_share; // a double's bits
    int64_t timeline_rows[TABLE_READINGS - TABLE_STRETCHES + 1];
};
typedef ARRAY(struct part) part_list;

// What is to be sealed: the table, the timeline or the spans, as the kind says. A timeline is its
// parts' rows one after the other, and each part numbers its own threads from 0.
struct cargo {
    enum block_kind kind;
    const struct dictionary *dictionary;
    const struct part *parts;
    size_t part_count;
    const struct sample_table *table;
    const struct timeline *timeline;
    const struct span_set *spans;
    struct sample_table *spent; // `table` again if sealing may use up its rows, to save memory
};

bool cargo_seal(const struct cargo *cargo, int level, byte_list *bytes, struct error *error);
size_t cargo_rows(const struct cargo *cargo);
// How many rows each of the table's counts for in that.
size_t cargo_row_weight(const struct sample_table *table);

// Notes how many rows of each kind the timeline has.
void part_count_timeline(struct part *part, const struct timeline *timeline);

// How much of its length is in the range. Ranges that touch add up exactly.
int64_t part_length_in(const struct part *part, struct interval range);

struct bundle {
    struct segment segment;
    part_list parts;
};

// The parts' rows add up to the segment's, their times are ones that a store can hold, and each
// refers only to its own threads. Free the bundle whatever the result.
enum segment_status bundle_open(struct bundle *bundle, struct text bytes,
                                struct dictionary *dictionary);
void bundle_free(struct bundle *bundle);

// The error for SEGMENT_TOO_NEW. It returns false.
bool bundle_refuse_newer(const char *name, struct error *error);

// Appends the rows of the next part to the timeline. `passed` starts as zeroes, and counts them.
void bundle_take_timeline(const struct bundle *bundle, const struct part *part, struct part *passed,
                          struct timeline *timeline);
