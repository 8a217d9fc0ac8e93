// A stretch, as a store keeps it: a list of numbers.
#pragma once

#include "store/store.h"

enum stretch_number {
    STRETCH_HAS_SCHEDULER,
    STRETCH_CPU,
    STRETCH_CPUS,
    STRETCH_QUOTA,
    STRETCH_PERIOD,
    STRETCH_PERIODS,
    STRETCH_THROTTLED_PERIODS,
    STRETCH_NUMBERS,
};

// Fills numbers that start as zeroes. False if a forecast can't use the upload.
bool stretch_describe(const struct upload *upload, int64_t *numbers);

struct stretch stretch_of(uint64_t series, struct interval interval, const int64_t *numbers);

void stretches_sort(stretch_list *list);
