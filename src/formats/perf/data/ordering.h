// Puts records in time order. perf writes one CPU's buffer after another, and marks each round of
// them: whatever comes after a round is newer than all that came before the previous one.
#pragma once

#include "base/bytes.h"
#include "formats/perf/data/wire.h"

// Past this many bytes, the older half is let go without waiting for the round's end.
#define ORDERING_LIMIT_MIB 64

struct waiting_record {
    int64_t time;
    uint64_t offset; // in the file
    uint32_t start;  // in `bytes`
    uint32_t type;
    uint16_t size;
    uint16_t misc;
};

// All zeroes, with the first two set, is an empty stage.
struct data_ordering {
    bool (*take)(void *context, const struct data_record *record);
    void *context;

    ARRAY(struct waiting_record) waiting;
    ARRAY(struct waiting_record) merged; // room to sort in
    ARRAY(size_t) runs;                  // where each stretch that is in order ends
    byte_list bytes;
    byte_list spare;
    int64_t newest;
    int64_t newest_before_round;
    int64_t forced_until; // the time of the last record that was let go early
    uint64_t late;        // how many came after that, and were older
};

// All three stop, and return false, when `take` does.
bool data_ordering_add(struct data_ordering *ordering, const struct data_record *record,
                       int64_t time);
bool data_ordering_end_round(struct data_ordering *ordering);
bool data_ordering_finish(struct data_ordering *ordering);

void data_ordering_free(struct data_ordering *ordering);
