#include "query/diff/noise.h"

#include <math.h>

#include "base/numbers.h"
#include "query/diff/tails.h"

// A machine's speed moves all functions together. Against the rest, one moves this much as far.
#define MIX_OF_NOISE 0.4

#define LEAST_WEIGHT 0.01
#define MOST_WEIGHT 0.2
#define LARGE_SHARE 0.03
#define WELL_SAMPLED 10
#define LEAST_FOR_SCATTER 10
#define MOST_SCATTER 0.04
#define MEDIAN_OF_SQUARED_NORMAL 0.455

// The lower one, or 0 for an empty list. Frees the list.
static double median_of(number_list *numbers)
{
    double median = numbers_percentile(numbers->items, numbers->count, 0.5);
    ARRAY_FREE(*numbers);
    return median;
}

const char *noise_doubt(const struct footing *footing, const struct tallies *tallies)
{
    static const char *const empty[] = {"BASE is empty", "NEW is empty"};
    if (footing->has_negatives) {
        return "some values are negative";
    }
    for (int side = 0; side < DIFF_SIDES; side++) {
        if (footing->sides[side].total == 0) {
            return empty[side];
        }
    }
    if (!footing->has_counts && spread_freedom(tallies->profiles) == 0) {
        return "the values don't say how many samples they rest on, and each side has one profile";
    }
    return NULL;
}

bool tally_is_well_sampled(const struct tally *tally)
{
    bool is_well_sampled = true;
    for (int side = 0; side < DIFF_SIDES; side++) {
        double value = (double)tally->sides[side].value;
        is_well_sampled &=
            value > 0 && squared(value) >= WELL_SAMPLED * tally->sides[side].counting;
    }
    return is_well_sampled;
}

double tally_log_ratio(const struct tally *tally)
{
    return log(moments_level(&tally->sides[DIFF_NEW]) / moments_level(&tally->sides[DIFF_BASE]));
}

double tally_counting(const struct tally *tally)
{
    const struct moments *base = &tally->sides[DIFF_BASE];
    const struct moments *new = &tally->sides[DIFF_NEW];
    return base->counting / squared((double)base->value) +
           new->counting / squared((double)new->value);
}

// Without counts, a sample is taken to weigh what explains the spread of the typical function.
static double quantum_estimate(const struct tallies *tallies)
{
    number_list quanta = {0};
    for (size_t index = DIFF_SELF; index < tallies->count; index += DIFF_PARTS) {
        for (int side = 0; side < DIFF_SIDES; side++) {
            const struct moments *moments = &tallies->items[index].sides[side];
            if (tallies->profiles[side] > 1 && moments->value > 0) {
                ARRAY_PUSH(quanta, moments_spread(moments, tallies->profiles[side]) *
                                       squared(moments->exposure) / (double)moments->value);
            }
        }
    }
    return fmax(median_of(&quanta), 1e-9);
}

// Most functions don't change, so how far their ratios scatter shows how noisy these very runs
// were. The rank is below the median by its own uncertainty, so only a clear excess counts.
static double scatter_estimate(const struct tallies *tallies)
{
    number_list ratios = {0};
    number_list excesses = {0};
    for (size_t index = DIFF_SELF; index < tallies->count; index += DIFF_PARTS) {
        const struct tally *tally = &tallies->items[index];
        if (tally_is_well_sampled(tally)) {
            ARRAY_PUSH(ratios, tally_log_ratio(tally));
            ARRAY_PUSH(excesses, -tally_counting(tally));
        }
    }
    size_t count = ratios.count;
    double scatter = 0;
    if (count >= LEAST_FOR_SCATTER) {
        double *sorted = memcpy(NEW(double, count), ratios.items, count * sizeof *sorted);
        double middle = numbers_median(sorted, count);
        free(sorted);
        for (size_t index = 0; index < count; index++) {
            excesses.items[index] +=
                squared(ratios.items[index] - middle) / MEDIAN_OF_SQUARED_NORMAL;
        }
        numbers_sort(excesses.items, count);
        scatter = excesses.items[(size_t)(((double)count - sqrt((double)count)) / 2)];
    }
    ARRAY_FREE(excesses);
    ARRAY_FREE(ratios);
    return CLAMP(scatter, 0, MOST_SCATTER);
}

// A few runs may agree on one function by luck. What they show of the large functions together is
// surer, and none is taken to be steadier than that.
static double typical_excess(const struct tallies *tallies, const struct noise *noise)
{
    number_list excesses = {0};
    long double whole =
        tallies->whole.sides[DIFF_BASE].value + tallies->whole.sides[DIFF_NEW].value;
    for (size_t index = DIFF_SELF; index < tallies->count; index += DIFF_PARTS) {
        const struct tally *tally = &tallies->items[index];
        long double value = tally->sides[DIFF_BASE].value + tally->sides[DIFF_NEW].value;
        if (value >= LARGE_SHARE * whole) {
            ARRAY_PUSH(excesses, tally_excess(tally, noise));
        }
    }
    return median_of(&excesses);
}

static struct noise noise_find(const struct footing *footing, const struct tallies *tallies,
                               double assumed)
{
    struct noise noise = {
        .is_share = footing->mode == DIFF_RELATIVE,
        .has_counts = footing->has_counts,
        .assumed = squared(assumed),
        .whole =
            (double)(tallies->whole.sides[DIFF_BASE].value + tallies->whole.sides[DIFF_NEW].value),
    };
    double quantum = footing->has_counts ? 0 : quantum_estimate(tallies);
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct moments *whole = &tallies->whole.sides[side];
        noise.profiles[side] = tallies->profiles[side];
        noise.quanta[side] = footing->has_counts ? whole->counting / (double)whole->value : quantum;
    }
    return noise;
}

// Large functions matter more, so they get more of the risk.
static double weight_of(const struct finding *finding)
{
    return CLAMP(finding->share, LEAST_WEIGHT, MOST_WEIGHT);
}

// A function that calls nothing has the same self and total, which are one test.
static bool repeats_self(const struct tallies *tallies, size_t index)
{
    const struct tally *tally = &tallies->items[index];
    return index % DIFF_PARTS == DIFF_TOTAL &&
           tally[0].sides[DIFF_BASE].value == tally[-1].sides[DIFF_BASE].value &&
           tally[0].sides[DIFF_NEW].value == tally[-1].sides[DIFF_NEW].value;
}

struct findings findings_make(const struct footing *footing, const struct tallies *tallies,
                              struct assumption assumption, double risk)
{
    struct findings findings = {.items = NEW(struct finding, tallies->count), .risk = risk};
    struct noise noise = noise_find(footing, tallies, assumption.whole);
    findings.whole = finding_make(&tallies->whole, &noise);
    findings.whole.is_significant = findings.whole.chance <= DIFF_RISK / 2;
    if (noise.is_share) {
        noise.assumed = 0;
    } else {
        noise.common = tally_excess(&tallies->whole, &noise);
    }
    noise.assumed += squared(assumption.uneven * MIX_OF_NOISE);
    // A busy neighbour slows one loop twice as much as the whole, and another not at all.
    noise.uneven = fmax(squared(assumption.uneven) - squared(LASTING_NOISE), 0);
    noise.scatter = footing->has_counts ? scatter_estimate(tallies) : 0;
    noise.scatter = fmax(noise.scatter, typical_excess(tallies, &noise));

    ARRAY(struct test) tests = {0};
    for (size_t index = 0; index < tallies->count; index++) {
        struct finding *finding = &findings.items[index];
        *finding = finding_make(&tallies->items[index], &noise);
        if (!isnan(finding->chance) && !repeats_self(tallies, index)) {
            ARRAY_PUSH(tests, (struct test){finding->chance, weight_of(finding)});
            findings.weight += weight_of(finding);
        }
    }
    double limit = tail_holm_limit(tests.items, tests.count, risk);
    for (size_t index = 0; index < tallies->count; index++) {
        struct finding *finding = &findings.items[index];
        finding->is_significant = finding->chance / weight_of(finding) <= limit;
    }
    ARRAY_FREE(tests);
    return findings;
}

void findings_free(struct findings *findings)
{
    free(findings->items);
}

double findings_reach(const struct findings *findings, const struct finding *finding)
{
    double risk = finding == &findings->whole ? DIFF_RISK / 2
                                              : findings->risk * weight_of(finding) /
                                                    fmax(findings->weight, weight_of(finding));
    double score = 2;
    while (tail_student(score, finding->freedom) > risk) {
        score *= 1.02;
    }
    return expm1(score * finding->deviation);
}
