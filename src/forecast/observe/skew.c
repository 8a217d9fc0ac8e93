#include "forecast/observe/skew.h"

#include "base/units.h"

#define MOST_SKEW (2 * SECOND)
#define FEWEST_REQUESTS 30
#define PROBES 500 // requests looked at for each shift

struct search {
    const struct activity *activity;
    const request_list *requests;
    struct curve samples; // each at its moment
    size_t probes;
    int64_t slack; // of each end of a span
};

// With scheduler events, the share of spans that have CPU at both ends. With samples, the CPU time
// inside them.
static double score(const struct search *search, int64_t shift)
{
    const struct curve *active = &search->activity->active;
    size_t stride = search->requests->count / search->probes + 1;
    double sum = 0;
    double probes = 0;
    for (size_t index = 0; index < search->requests->count; index += stride) {
        int64_t start = search->requests->items[index].start + shift;
        int64_t end = search->requests->items[index].end + shift;
        probes++;
        if (search->activity->scheduler) {
            sum += curve_area(active, start - search->slack, start + search->slack) > 0 &&
                   curve_area(active, end - search->slack, end + search->slack) > 0;
        } else {
            sum += (double)curve_area(&search->samples, start, end);
        }
    }
    return sum / probes;
}

// The best shift within `reach` of `centre`, and the nearest to it among equals.
static int64_t best_shift(const struct search *search, int64_t centre, int64_t reach, int64_t step)
{
    int64_t best = centre;
    double best_score = score(search, centre);
    for (int64_t distance = step; distance <= reach; distance += step) {
        const int64_t shifts[] = {centre - distance, centre + distance};
        for (size_t side = 0; side < COUNT_OF(shifts); side++) {
            double own = score(search, shifts[side]);
            if (own > best_score) {
                best = shifts[side];
                best_score = own;
            }
        }
    }
    return best;
}

static int64_t skew_from_events(struct search *search)
{
    search->slack = MILLISECOND;
    if (score(search, 0) >= 0.85) {
        return 0;
    }
    int64_t rough = best_shift(search, 0, MOST_SKEW, MILLISECOND);
    if (score(search, rough) < 0.97) {
        return 0;
    }
    search->slack = 20 * MICROSECOND;
    return best_shift(search, rough, 2 * MILLISECOND, search->slack);
}

static int64_t skew_from_samples(struct search *search)
{
    int64_t period = MAXIMUM(search->activity->sample_period, MILLISECOND);
    double here = score(search, 0);
    double nearby = MAXIMUM(score(search, -3 * period), score(search, 3 * period));
    if (here > 1.2 * nearby) {
        return 0;
    }
    int64_t rough = best_shift(search, 0, MOST_SKEW, period / 2);
    double peak = score(search, rough);
    double beside = MAXIMUM(score(search, rough - 10 * period), score(search, rough + 10 * period));
    if (peak <= 1.25 * MAXIMUM(here, beside) || llabs(rough) < period) {
        return 0;
    }
    search->probes *= 20;
    return best_shift(search, rough, period, period / 100);
}

int64_t skew_find(const struct timeline *timeline, const struct activity *activity,
                  const request_list *requests)
{
    struct search search = {.activity = activity, .requests = requests, .probes = PROBES};
    if (requests->count < FEWEST_REQUESTS) {
        return 0;
    }
    if (activity->scheduler) {
        return skew_from_events(&search);
    }
    search.samples = curve_from_samples(timeline);
    int64_t skew = skew_from_samples(&search);
    curve_free(&search.samples);
    return skew;
}
