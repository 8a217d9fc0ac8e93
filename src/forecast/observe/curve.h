// How many things were going on at each moment, with running totals, so that the CPU time of any
// stretch costs two searches. All zeroes is a curve that is always 0.
#pragma once

#include "profile/intervals.h"

struct curve_point {
    int64_t time;
    int64_t area; // under the curve up to `time`
    int level;    // from `time` to the next point
};

struct curve {
    ARRAY(struct curve_point) points;
};

// The level is the number of intervals that are open. They may be in any order.
struct curve curve_from_intervals(const interval_list *intervals);

// Adds area at one instant, as a sample does. Times must not go back.
void curve_add_instant(struct curve *curve, int64_t time, int64_t area);

// Each sample's CPU time, at its instant.
struct curve curve_from_samples(const struct timeline *timeline);

// The area after `start`, up to and including `end`.
int64_t curve_area(const struct curve *curve, int64_t start, int64_t end);

// The stretches at or above `level`, in order. Those at most `bridge` apart are joined.
interval_list curve_stretches(const struct curve *curve, int level, int64_t bridge);

// Adds to seconds[N] the time at level N between `start` and `end`. Higher levels count as `top`.
void curve_tally(const struct curve *curve, int64_t start, int64_t end, int top, double *seconds);

int curve_peak(const struct curve *curve);
void curve_free(struct curve *curve);
