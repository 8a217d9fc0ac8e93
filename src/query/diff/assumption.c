#include "query/diff/assumption.h"

#include <math.h>

#include "query/diff/noise.h"

// A shared machine's speed wanders over seconds, which a long run averages away. This fits the CPU
// time of fixed work on a busy virtual machine.
#define PASSING_NOISE 0.1
#define PASSING_SECONDS 10

#define QUIET_NOISE 0.01

// Samples a second, for a profile that doesn't say how long it ran.
#define USUAL_RATE 100

// With few samples a profile, counting hides a shared machine's noise. With many it can't.
#define FEW_SAMPLES 3000
#define MANY_SAMPLES 10000

// Among many functions, one often varies far more than the rest, as when it waits for memory.
#define FEW_FUNCTIONS 12
#define MANY_FUNCTIONS 24

// In deviations. A handful of functions give weak evidence, and must show more.
#define SCATTER_OF_FEW 2
#define SCATTER_OF_MANY 0.5

struct growth {
    double logarithm;
    double variance; // by sampling alone
};
typedef ARRAY(struct growth) growth_list;

struct scatter {
    double squares; // Cochran's Q
    size_t furthest;
    double furthest_squares; // what Q loses without it
};

static double shared_machine_noise(const struct diff_side sides[DIFF_SIDES])
{
    double passing = 0;
    for (int index = 0; index < DIFF_SIDES; index++) {
        const struct diff_side *side = &sides[index];
        double seconds = side->seconds > 0 ? side->seconds : (double)side->count / USUAL_RATE;
        seconds /= (double)side->profiles;
        passing += squared(PASSING_NOISE) / (1 + seconds / PASSING_SECONDS) / DIFF_SIDES;
    }
    return sqrt(squared(LASTING_NOISE) + passing);
}

static struct scatter scatter_find(const growth_list *growths)
{
    double weight = 0;
    double sum = 0;
    ARRAY_EACH (growth, *growths) {
        weight += 1 / growth->variance;
        sum += growth->logarithm / growth->variance;
    }
    struct scatter scatter = {0};
    ARRAY_EACH (growth, *growths) {
        double square = squared(growth->logarithm - sum / weight);
        double loss = square / (growth->variance - 1 / weight);
        scatter.squares += square / growth->variance;
        if (loss > scatter.furthest_squares) {
            scatter.furthest = (size_t)(growth - growths->items);
            scatter.furthest_squares = loss;
        }
    }
    return scatter;
}

// Wilson and Hilferty's normal form of a chi-squared value.
static double deviations_of(double squares, double freedom)
{
    double variance = 2 / (9 * freedom);
    return (cbrt(squares / freedom) - 1 + variance) / sqrt(variance);
}

// A busy machine slows some code more than other code, so functions that didn't change fall out of
// proportion by more than sampling explains. The one furthest out may be the change, and is
// removed.
static bool growths_scatter(growth_list *growths, double least_deviations)
{
    if (growths->count < 3) {
        return false;
    }
    size_t furthest = scatter_find(growths).furthest;
    growths->items[furthest] = growths->items[--growths->count];
    return deviations_of(scatter_find(growths).squares, (double)growths->count - 1) >
           least_deviations;
}

static growth_list growths_find(const struct tallies *tallies)
{
    growth_list growths = {0};
    for (size_t index = DIFF_SELF; index < tallies->count; index += DIFF_PARTS) {
        const struct tally *tally = &tallies->items[index];
        if (tally_is_well_sampled(tally)) {
            ARRAY_PUSH(growths, (struct growth){tally_log_ratio(tally), tally_counting(tally)});
        }
    }
    return growths;
}

// 0 up to `low`, and 1 from `high`.
static double ramp(double value, double low, double high)
{
    return CLAMP((value - low) / (high - low), 0, 1);
}

static double blend(double from, double to, double part)
{
    return from + part * (to - from);
}

struct assumption assumption_find(const struct diff_side sides[DIFF_SIDES],
                                  const struct tallies *tallies)
{
    double samples = INFINITY;
    for (int side = 0; side < DIFF_SIDES; side++) {
        samples = fmin(samples, (double)sides[side].count / (double)sides[side].profiles);
    }
    double quiet = ramp(samples, FEW_SAMPLES, MANY_SAMPLES);
    growth_list growths = growths_find(tallies);
    double crowded = ramp((double)growths.count, FEW_FUNCTIONS, MANY_FUNCTIONS);
    if (quiet > 0 && growths_scatter(&growths, blend(SCATTER_OF_FEW, SCATTER_OF_MANY, crowded))) {
        quiet = 0;
    }
    ARRAY_FREE(growths);
    double shared = shared_machine_noise(sides);
    double least = blend(QUIET_NOISE, LASTING_NOISE, crowded);
    return (struct assumption){.whole = blend(shared, least, quiet),
                               .uneven = blend(shared, QUIET_NOISE, quiet * (1 - crowded))};
}
