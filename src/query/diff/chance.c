#include "query/diff/chance.h"

#include <math.h>

#include "query/diff/tails.h"

// How far the machine drifts between two sides, which no number of profiles averages away.
#define DRIFT_OF_NOISE 0.25

// The assumed noise weighs as much as this many measured differences.
#define ASSUMED_WEIGHT 4

// What couldn't get below this chance isn't tested, so that it doesn't raise the bar for others.
#define BEST_CHANCE_TESTED 0.002

// Up to this share a function has all the uneven noise. A larger one is a blend, and has less.
#define SMALL_SHARE 0.07

#define NO_REST 1e-12

// The sides as they would be without a change.
struct pooled {
    double level;
    double rest;               // for a share, 1 - level; else 1
    double trials[DIFF_SIDES]; // the exposure, over what a sample weighs
};

double moments_spread(const struct moments *moments, size_t profiles)
{
    double level = moments_level(moments);
    double squares = moments->value_squares - 2 * level * moments->products +
                     squared(level) * moments->exposure_squares;
    return MAXIMUM(squares, 0) / squared(moments->exposure) * (double)profiles /
           (double)(profiles - 1);
}

// The part of one run's variance that is left in a side's: 1/n for n runs of one size.
static double moments_dilution(const struct moments *moments)
{
    return moments->exposure_squares / squared(moments->exposure);
}

// What the samples of this function weigh, against the usual ones. A share is also moved by those
// of the rest.
static double heft_find(const struct tally *tally, const struct noise *noise)
{
    double found[2] = {0};
    double usual[2] = {0};
    double value = 0;
    double exposure = 0;
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct moments *moments = &tally->sides[side];
        found[0] += moments->counting;
        usual[0] += (double)moments->value * noise->quanta[side];
        found[1] += moments->rest_counting;
        usual[1] += (moments->exposure - (double)moments->value) * noise->quanta[side];
        value += (double)moments->value;
        exposure += moments->exposure;
    }
    double own = found[0] / usual[0];
    if (!noise->is_share || found[1] <= 0 || usual[1] <= 0) {
        return own;
    }
    return own + (found[1] / usual[1] - own) * value / exposure;
}

static struct pooled pooled_find(const struct tally *tally, const struct noise *noise)
{
    struct pooled pooled = {0};
    double heft = noise->has_counts ? heft_find(tally, noise) : 1;
    for (int side = 0; side < DIFF_SIDES; side++) {
        pooled.trials[side] = tally->sides[side].exposure / (heft * noise->quanta[side]);
        pooled.level += moments_level(&tally->sides[side]) * pooled.trials[side];
    }
    pooled.level /= pooled.trials[DIFF_BASE] + pooled.trials[DIFF_NEW];
    pooled.rest = noise->is_share ? 1 - pooled.level : 1;
    return pooled;
}

// A side of one profile is taken to vary as the other does.
static double excess_find(const struct tally *tally, const struct noise *noise,
                          const struct pooled *pooled)
{
    double excess = 0;
    for (int side = 0; side < DIFF_SIDES; side++) {
        int shown = noise->profiles[side] > 1 ? side : DIFF_SIDES - 1 - side;
        const struct moments *moments = &tally->sides[shown];
        if (noise->profiles[shown] > 1) {
            double level = moments_level(moments);
            double counting = level * (noise->is_share ? 1 - level : 1) / pooled->trials[shown];
            excess += (moments_spread(moments, noise->profiles[shown]) - counting) *
                      moments_dilution(&tally->sides[side]) / moments_dilution(moments);
        }
    }
    return MAXIMUM(excess, 0);
}

double tally_excess(const struct tally *tally, const struct noise *noise)
{
    struct pooled pooled = pooled_find(tally, noise);
    double size = squared(pooled.level * pooled.rest);
    return pooled.rest > NO_REST ? excess_find(tally, noise, &pooled) / size : 0;
}

// Given how many samples there are in all, those of NEW are binomial. Their number is discounted
// until that has the variance which was found. NAN for too few.
static double chance_by_counts(const struct tally *tally, const struct noise *noise,
                               const struct pooled *pooled, double variance)
{
    bool counts_rest = noise->is_share && pooled->level > 0.5;
    double counts[DIFF_SIDES];
    for (int side = 0; side < DIFF_SIDES; side++) {
        double level = moments_level(&tally->sides[side]);
        counts[side] = MAXIMUM(counts_rest ? 1 - level : level, 0) * pooled->trials[side];
    }
    const double *trials = pooled->trials;
    double hit = trials[DIFF_NEW] / (trials[DIFF_BASE] + trials[DIFF_NEW]);
    double all = counts[DIFF_BASE] + counts[DIFF_NEW];
    if (2 * pow(MINIMUM(hit, 1 - hit), all) > BEST_CHANCE_TESTED) {
        return NAN;
    }
    double discount = all / (trials[DIFF_BASE] * trials[DIFF_NEW]) / variance;
    return tail_binomial(counts[DIFF_NEW] * discount, counts[DIFF_BASE] * discount, hit);
}

struct finding finding_make(const struct tally *tally, const struct noise *noise)
{
    const struct moments *base = &tally->sides[DIFF_BASE];
    const struct moments *new = &tally->sides[DIFF_NEW];
    struct finding finding = {.deviation = INFINITY, .freedom = INFINITY, .chance = NAN};
    if (base->exposure <= 0 || new->exposure <= 0 || base->value + new->value == 0) {
        return finding;
    }
    struct pooled pooled = pooled_find(tally, noise);
    if (pooled.rest <= NO_REST) {
        return finding;
    }
    double size = squared(pooled.level * pooled.rest);
    double counting =
        pooled.level * pooled.rest * (1 / pooled.trials[DIFF_BASE] + 1 / pooled.trials[DIFF_NEW]);
    double share = (double)(base->value + new->value) / noise->whole;
    finding.share = noise->is_share ? fmin(share, pooled.rest) : share;
    double of_run = noise->assumed + noise->uneven * fmin(1, pow(SMALL_SHARE / finding.share, 4));
    double assumed = size * of_run * (moments_dilution(base) + moments_dilution(new));
    double seen = fmax(excess_find(tally, noise, &pooled), size * noise->common);
    double freedom = spread_freedom(noise->profiles);
    double blend = (ASSUMED_WEIGHT * assumed + freedom * seen) / (ASSUMED_WEIGHT + freedom);
    double variance = counting + fmax(fmax(seen, blend), size * noise->scatter);
    variance += size * noise->assumed * squared(DRIFT_OF_NOISE);

    // Satterthwaite's rule: only what was estimated from the spread is uncertain.
    if (!noise->has_counts) {
        finding.freedom = freedom;
    } else if (seen > 0) {
        finding.freedom = freedom * squared(variance / seen);
    }
    finding.deviation = sqrt(variance / size);
    double difference = moments_level(new) - moments_level(base);
    double score = difference / sqrt(variance);
    finding.exceeds_sampling = squared(difference) > 4 * counting;
    double by_counts = noise->has_counts ? chance_by_counts(tally, noise, &pooled, variance) : 0;
    finding.chance = isnan(by_counts) ? NAN : fmax(by_counts, tail_student(score, finding.freedom));
    return finding;
}
