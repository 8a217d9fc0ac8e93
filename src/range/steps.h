// Even steps of time. They count from the epoch, as a store's own sums do, so that a long step is
// read as quickly as a short one.
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "profile/timeline.h"

struct steps {
    struct interval range;
    int64_t step;
    size_t count; // that the range touches
};

// The least round step, from 10 s up, that is at least this long.
int64_t step_round_up(int64_t length);

// The start of the step that a time is in.
int64_t step_floor(int64_t time, int64_t step);

// Refuses more than `limit` steps.
bool steps_make(struct steps *steps, struct interval range, int64_t step, size_t limit,
                struct error *error);

// The first and the last are cut to the range.
struct interval steps_interval(const struct steps *steps, size_t index);

// Of a time within the steps.
size_t steps_index(const struct steps *steps, int64_t time);
