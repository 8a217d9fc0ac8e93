// Latency statistics, and how they would vary had other bursts come. Requests in one burst suffer
// together, so whole blocks of time are drawn again, not single requests.
#pragma once

#include "base/random.h"
#include "base/rank.h"
#include "forecast/result.h"

#define BLOCKS 256
#define RESAMPLES 8

// A latency in nanoseconds, whose last bits give way to its block.
static inline int64_t resample_pack(int64_t latency, int64_t block)
{
    return MAXIMUM(latency, 0) / BLOCKS * BLOCKS + (int64_t)((uint64_t)block % BLOCKS);
}

// How often each block counts in each resample.
struct resampling {
    uint8_t counts[BLOCKS][RESAMPLES];
};

// Milliseconds.
struct statistics {
    double plain[STATISTIC_COUNT];
    double resampled[STATISTIC_COUNT][RESAMPLES];
};

void resampling_draw(struct resampling *resampling, struct random *random);

// `packed` must be sorted. With none, all statistics are 0.
struct statistics resample_statistics(const integer_list *packed,
                                      const struct resampling *resampling);

// Exact statistics of sorted latencies that are not packed.
void exact_statistics(const integer_list *latencies, double *values);

// Several independent estimates as one: their middle, and the 90% interval of their resamples.
// Estimates are `stride` items apart.
struct latency resample_combine(const struct statistics *estimates, size_t count, size_t stride);

// Sorts the values, and gives the mean of their middle half.
double values_middle(double *values, size_t count);
