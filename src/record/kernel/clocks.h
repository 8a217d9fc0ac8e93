// The clock that the kernel stamps records with, and its tie to the epoch.
#pragma once

#include <stdint.h>

struct clocks {
    int64_t namespace_offset; // how far our time namespace runs ahead of the kernel's own clock
    int64_t epoch_offset;     // added to a record's time, it gives the time since the epoch
};

void clocks_tie(struct clocks *clocks);

// CLOCK_MONOTONIC, as in records.
int64_t clocks_now(const struct clocks *clocks);

void clocks_sleep(int64_t duration);
