// The requests to replay: those with spans and, when traces are sampled, stand-ins for the rest.
#pragma once

#include "base/random.h"
#include "forecast/infer/study.h"

struct entry {
    int64_t arrival;
    int64_t start;  // of its handler, in the recording
    uint32_t visit; // whose steps it takes
    bool stand_in;
};
typedef ARRAY(struct entry) entry_list;

// By start. Each draw gives other stand-ins. Release the list with ARRAY_FREE.
entry_list entries_draw(const struct study *study, struct random *random);

// About how many a draw has, without making one.
double entries_expect(const struct study *study);
