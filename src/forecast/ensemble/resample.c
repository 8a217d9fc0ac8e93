#include "forecast/ensemble/resample.h"

#include <math.h>

#include "base/numbers.h"
#include "base/units.h"

static const double shares[STATISTIC_COUNT] = {
    [STATISTIC_P50] = 0.5,
    [STATISTIC_P95] = 0.95,
    [STATISTIC_P99] = 0.99,
};

// Poisson counts with a mean of 1 act as drawing with replacement, for any number of blocks.
void resampling_draw(struct resampling *resampling, struct random *random)
{
    for (size_t block = 0; block < BLOCKS; block++) {
        for (size_t resample = 0; resample < RESAMPLES; resample++) {
            uint8_t count = 0;
            double product = random_unit(random);
            for (; product > 1 / M_E; count++) {
                product *= random_unit(random);
            }
            resampling->counts[block][resample] = count;
        }
    }
}

void exact_statistics(const integer_list *latencies, double *values)
{
    double sum = 0;
    ARRAY_EACH (latency, *latencies) {
        sum += (double)*latency;
    }
    values[STATISTIC_MEAN] = sum / (double)latencies->count / MILLISECOND;
    for (size_t statistic = STATISTIC_P50; statistic < STATISTIC_COUNT; statistic++) {
        size_t index = rank_index(latencies->count, shares[statistic]);
        values[statistic] = (double)latencies->items[index] / MILLISECOND;
    }
}

// Walks down from the slowest request, since the percentiles are all in the upper half.
static void find_percentiles(const integer_list *packed, const struct resampling *resampling,
                             size_t resample, size_t total, struct statistics *statistics)
{
    size_t index = packed->count;
    size_t below = total;
    for (size_t statistic = STATISTIC_P99; statistic >= STATISTIC_P50; statistic--) {
        size_t wanted = rank_index(total, shares[statistic]);
        while (below > wanted) {
            below -= resampling->counts[packed->items[--index] % BLOCKS][resample];
        }
        statistics->resampled[statistic][resample] = (double)packed->items[index] / MILLISECOND;
    }
}

struct statistics resample_statistics(const integer_list *packed,
                                      const struct resampling *resampling)
{
    struct statistics statistics = {0};
    if (packed->count == 0) {
        return statistics;
    }
    exact_statistics(packed, statistics.plain);
    size_t counts[BLOCKS] = {0};
    double sums[BLOCKS] = {0};
    ARRAY_EACH (value, *packed) {
        counts[*value % BLOCKS]++;
        sums[*value % BLOCKS] += (double)*value;
    }
    size_t totals[RESAMPLES] = {0};
    double total_sums[RESAMPLES] = {0};
    for (size_t block = 0; block < BLOCKS; block++) {
        for (size_t resample = 0; counts[block] > 0 && resample < RESAMPLES; resample++) {
            totals[resample] += counts[block] * resampling->counts[block][resample];
            total_sums[resample] += sums[block] * resampling->counts[block][resample];
        }
    }
    for (size_t resample = 0; resample < RESAMPLES; resample++) {
        for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
            statistics.resampled[statistic][resample] = statistics.plain[statistic];
        }
        if (totals[resample] > 0) {
            statistics.resampled[STATISTIC_MEAN][resample] =
                total_sums[resample] / (double)totals[resample] / MILLISECOND;
            find_percentiles(packed, resampling, resample, totals[resample], &statistics);
        }
    }
    return statistics;
}

double values_middle(double *values, size_t count)
{
    numbers_sort(values, count);
    size_t cut = count / 4;
    double sum = 0;
    for (size_t index = cut; index < count - cut; index++) {
        sum += values[index];
    }
    return sum / (double)(count - 2 * cut);
}

struct latency resample_combine(const struct statistics *estimates, size_t count, size_t stride)
{
    struct latency latency = {.known = true};
    double *values = NEW(double, count *RESAMPLES);
    for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        for (size_t index = 0; index < count; index++) {
            values[index] = estimates[index * stride].plain[statistic];
        }
        double value = values_middle(values, count);
        size_t total = count * RESAMPLES;
        for (size_t index = 0; index < total; index++) {
            values[index] =
                estimates[index / RESAMPLES * stride].resampled[statistic][index % RESAMPLES];
        }
        double low = numbers_percentile(values, total, 0.05);
        latency.value[statistic] = value;
        latency.low[statistic] = MINIMUM(low, value);
        latency.high[statistic] = MAXIMUM(values[rank_index(total, 0.95)], value);
    }
    free(values);
    return latency;
}
