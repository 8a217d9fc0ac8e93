#include "query/diff/yardstick.h"

#include <math.h>

// A function further than this many deviations from the typical one is no yardstick.
#define STEADY_DEVIATIONS 2.5

#define ROUNDING 1e-9

struct ratio {
    double ratio;
    double share;
};
typedef ARRAY(struct ratio) ratio_list;

static int compare_ratios(const void *left, const void *right)
{
    return ORDER(((const struct ratio *)left)->ratio, ((const struct ratio *)right)->ratio);
}

// The median by number of functions or by their size, whichever comes first from that end.
static double median_from(const ratio_list *ratios, bool from_top)
{
    double half = 0;
    ARRAY_EACH (ratio, *ratios) {
        half += ratio->share / 2;
    }
    double median = 1;
    for (size_t rank = 0; 2 * rank < ratios->count && (rank == 0 || half > ROUNDING); rank++) {
        const struct ratio *ratio = &ratios->items[from_top ? ratios->count - 1 - rank : rank];
        median = ratio->ratio;
        half -= ratio->share;
    }
    return median;
}

// What became of the share of a function that didn't change. Where the medians disagree, the one
// nearer to `expected` is taken. Without that it is the lower, which reads the doubt as growth.
static double typical_ratio(const struct tallies *shares, double expected)
{
    ratio_list ratios = {0};
    for (size_t index = DIFF_SELF; index < shares->count; index += DIFF_PARTS) {
        const struct tally *tally = &shares->items[index];
        if (tally_is_well_sampled(tally)) {
            double base = moments_level(&tally->sides[DIFF_BASE]);
            double new = moments_level(&tally->sides[DIFF_NEW]);
            ARRAY_PUSH(ratios, (struct ratio){new / base, base + new});
        }
    }
    ARRAY_SORT(ratios, compare_ratios);
    double low = median_from(&ratios, false);
    double high = median_from(&ratios, true);
    ARRAY_FREE(ratios);
    return expected > sqrt(low * high) ? high : low;
}

// For each function. Release it with free().
static bool *steady_find(const struct footing *by_shares, const struct cast *cast, double expected,
                         struct assumption assumption)
{
    struct tallies shares = tallies_find(by_shares, cast, NULL);
    struct findings findings = findings_make(by_shares, &shares, assumption, DIFF_RISK);
    double typical = typical_ratio(&shares, expected);
    bool *steady = NEW(bool, cast->functions.count);
    for (size_t function = 0; function < cast->functions.count; function++) {
        size_t index = tally_index(function, DIFF_SELF);
        double foreseen = typical * moments_level(&shares.items[index].sides[DIFF_BASE]);
        double found = moments_level(&shares.items[index].sides[DIFF_NEW]);
        double allowed = STEADY_DEVIATIONS * findings.items[index].deviation;
        steady[function] = !(fabs(found - foreseen) > allowed * (found + foreseen) / 2);
    }
    findings_free(&findings);
    tallies_free(&shares);
    return steady;
}

static bool has_rest(const struct tallies *tallies)
{
    return tallies->profiles[DIFF_BASE] > 0 && tallies->profiles[DIFF_NEW] > 0;
}

struct yardstick yardstick_find(const struct footing *footing, const struct cast *cast,
                                const struct tallies *tallies, struct assumption assumption)
{
    struct footing by_shares = *footing;
    by_shares.mode = DIFF_RELATIVE;
    bool is_relative = footing->mode == DIFF_RELATIVE;
    const struct moments *whole = tallies->whole.sides;
    double expected =
        is_relative ? 0 : moments_level(&whole[DIFF_BASE]) / moments_level(&whole[DIFF_NEW]);
    bool *steady = steady_find(&by_shares, cast, expected, assumption);
    struct yardstick yardstick = {.tallies = tallies_find(&by_shares, cast, steady)};
    free(steady);
    if (is_relative && !has_rest(&yardstick.tallies)) {
        tallies_free(&yardstick.tallies);
        yardstick.tallies = tallies_find(&by_shares, cast, NULL);
    }
    if (has_rest(&yardstick.tallies) && noise_doubt(&by_shares, &yardstick.tallies) == NULL) {
        yardstick.findings = findings_make(&by_shares, &yardstick.tallies, assumption,
                                           is_relative ? DIFF_RISK : DIFF_RISK / 4);
    } else {
        yardstick.findings.items = NEW(struct finding, yardstick.tallies.count);
    }
    return yardstick;
}

void yardstick_free(struct yardstick *yardstick)
{
    findings_free(&yardstick->findings);
    tallies_free(&yardstick->tallies);
}

static double odds_of(const struct moments *moments)
{
    double value = (double)moments->value;
    return value == 0 ? 0 : value / fmax(moments->exposure - value, 0);
}

double yardstick_growth(const struct yardstick *yardstick, size_t index)
{
    double base = odds_of(&yardstick->tallies.items[index].sides[DIFF_BASE]);
    double new = odds_of(&yardstick->tallies.items[index].sides[DIFF_NEW]);
    return base == new ? 0 : new / base - 1;
}
