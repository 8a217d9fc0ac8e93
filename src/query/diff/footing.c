#include "query/diff/footing.h"

#include <math.h>

#include "base/units.h"

// Measured periods of one setting differ by less than this, and are left as they are.
#define SAME_PERIOD 1.005

// Beyond this, different lengths are unlikely to be the change itself.
#define SAME_LENGTH 1.5

// 0 unless the values are counts of samples: a time or a size holds its period already.
static double period_of(const struct diff_input *input, size_t index)
{
    const struct stack_sums *sums = &input->profiles[index];
    if (sums->count == 0 || sums->total != (int64_t)sums->count ||
        unit_nanoseconds(sums->unit) > 0 || unit_bytes(sums->unit) > 0) {
        return 0;
    }
    return input->periods != NULL ? input->periods[index]
                                  : (double)sums->duration / (double)sums->count;
}

struct period_range {
    double least;
    double most;
    bool has_unknown;
};

static struct period_range periods_span(const struct diff_input *inputs, size_t side_count)
{
    struct period_range range = {.least = INFINITY};
    for (size_t side = 0; side < side_count; side++) {
        for (size_t index = 0; index < inputs[side].count; index++) {
            double period = period_of(&inputs[side], index);
            range.least = period > 0 ? MINIMUM(range.least, period) : range.least;
            range.most = MAXIMUM(range.most, period);
            range.has_unknown |= period == 0 && inputs[side].profiles[index].stacks.count > 0;
        }
    }
    return range;
}

static void warn_of_periods(struct period_range range, enum diff_mode mode, note_list *warnings)
{
    if (range.most > range.least * SAME_PERIOD) {
        notes_add(warnings,
                  "The profiles were sampled at different rates, one %.4g times another. Their "
                  "counts are scaled to match, so that is not a change.",
                  range.most / range.least);
    }
    if (range.most > 0 && range.has_unknown && mode != DIFF_RELATIVE) {
        notes_add(warnings, "Not every profile says how often it sampled, so the same rate is "
                            "assumed. Relative mode needs no such assumption.");
    }
}

// How much of the whole a part stands for. Without lengths, all are taken to be alike.
static double share_of(const struct diff_input *input, const struct stack_sums *part)
{
    double length = 0;
    for (size_t index = 0; index < input->count; index++) {
        if (input->profiles[index].length <= 0) {
            return 1 / (double)input->count;
        }
        length += (double)input->profiles[index].length;
    }
    return (double)part->length / length;
}

static double exposure_of(const struct diff_input *input, const struct stack_sums *sums,
                          enum diff_mode mode)
{
    if (mode == DIFF_ABSOLUTE && input->stored > 0) {
        return share_of(input, sums);
    }
    if (mode == DIFF_RATE) {
        return (double)sums->length / SECOND;
    }
    return mode == DIFF_REQUEST ? (double)sums->requests : 1;
}

static void side_foot(struct footing *footing, enum diff_side_index side,
                      const struct diff_input *input, const char *unit, double least_period)
{
    for (size_t index = 0; index < input->count; index++) {
        const struct stack_sums *sums = &input->profiles[index];
        double period = period_of(input, index);
        struct footed_profile profile = {
            .sums = sums,
            .rate_factor = period > least_period * SAME_PERIOD ? period / least_period : 1,
            .exposure = exposure_of(input, sums, footing->mode),
        };
        int64_t finest = 1;
        units_relate(sums->unit, unit, &profile.unit_factor, &finest);
        ARRAY_PUSH(footing->sides[side].profiles, profile);
        footing->sides[side].total += footed_weight(&profile) * sums->total;
        footing->has_counts &= sums->count > 0 || sums->stacks.count == 0;
        ARRAY_EACH (sum, sums->stacks) {
            footing->has_negatives |= sum->value < 0;
        }
    }
}

static struct diff_side side_describe(const struct footed_side *footed)
{
    struct diff_side side = {.profiles = footed->profiles.count};
    bool has_count = true;
    bool has_length = true;
    bool has_requests = true;
    ARRAY_EACH (profile, footed->profiles) {
        const struct stack_sums *sums = profile->sums;
        side.total += (long double)profile->unit_factor * sums->total;
        side.seconds += (double)sums->length / SECOND;
        has_length &= sums->length > 0;
        has_count &= (sums->count > 0 || sums->stacks.count == 0) &&
                     !__builtin_add_overflow(side.count, sums->count, &side.count);
        has_requests &= sums->requests > 0 &&
                        !__builtin_add_overflow(side.requests, sums->requests, &side.requests);
    }
    side.count = has_count ? side.count : 0;
    side.seconds = has_length ? side.seconds : 0;
    side.requests = has_requests ? side.requests : 0;
    return side;
}

static bool check_divisor(const struct diff *diff, enum diff_side_index side, struct error *error)
{
    if (diff->mode == DIFF_RATE && diff->sides[side].seconds == 0) {
        return error_set(error, "Give --base-duration and --new-duration, or use --mode relative.",
                         "rate mode needs to know how long each profile ran, and %s doesn't say",
                         diff_side_name(side));
    }
    if (diff->mode == DIFF_REQUEST && diff->sides[side].requests == 0) {
        return error_set(error,
                         "Give --base-requests and --new-requests, each a number or a file of "
                         "spans.",
                         "request mode needs to know how many were served, and %s doesn't say",
                         diff_side_name(side));
    }
    return true;
}

static void side_scale(struct footing *footing, struct diff *diff, enum diff_side_index index)
{
    struct footed_side *footed = &footing->sides[index];
    struct diff_side *side = &diff->sides[index];
    long double other = footing->sides[DIFF_SIDES - 1 - index].total;
    footed->multiplier = 1;
    footed->divisor = 1;
    if (diff->mode == DIFF_ABSOLUTE) {
        footed->divisor = side->stored > 0 ? 1 : side->profiles;
    } else if (diff->mode == DIFF_RATE) {
        footed->divisor = side->seconds;
    } else if (diff->mode == DIFF_REQUEST) {
        footed->divisor = side->requests;
    } else if (footed->total > 0 && footed->total < other) {
        footed->multiplier = other;
        footed->divisor = footed->total;
    }
    long double rate_factor = side->total != 0 ? footed->total / side->total : 1;
    side->scale = (double)(rate_factor * footed->multiplier / footed->divisor);
}

static double side_length(const struct diff_side *side)
{
    return side->seconds / (side->stored > 0 ? 1 : (double)side->profiles);
}

static void warn_of_lengths(const struct diff *diff, note_list *warnings)
{
    double base = side_length(&diff->sides[DIFF_BASE]);
    double new = side_length(&diff->sides[DIFF_NEW]);
    bool are_parts = diff->sides[DIFF_NEW].stored > 0;
    if (diff->mode == DIFF_ABSOLUTE && !value_type_is_snapshot(diff->type) &&
        MINIMUM(base, new) > 0 && MAXIMUM(base, new) > MINIMUM(base, new) * SAME_LENGTH) {
        notes_add(warnings,
                  "%s of BASE ran for %.4g s and %s of NEW for %.4g s. Unless they did the "
                  "same work, use --mode rate or --mode request.",
                  are_parts ? "The profiles" : "A profile", base, are_parts ? "those" : "one", new);
    }
}

bool footing_find(struct footing *footing, struct diff *diff,
                  const struct diff_input inputs[DIFF_SIDES], note_list *warnings,
                  struct error *error)
{
    *footing = (struct footing){.mode = diff->mode, .has_counts = true};
    struct period_range range = periods_span(inputs, DIFF_SIDES);
    for (int side = 0; side < DIFF_SIDES; side++) {
        // Relative mode scales one side to the other anyway.
        double least =
            diff->mode == DIFF_RELATIVE ? periods_span(&inputs[side], 1).least : range.least;
        side_foot(footing, side, &inputs[side], diff->unit, least);
        diff->sides[side] = side_describe(&footing->sides[side]);
        diff->sides[side].stored = inputs[side].stored;
        if (!check_divisor(diff, side, error)) {
            return false;
        }
    }
    side_scale(footing, diff, DIFF_BASE);
    side_scale(footing, diff, DIFF_NEW);
    warn_of_periods(range, diff->mode, warnings);
    warn_of_lengths(diff, warnings);
    return true;
}

void footing_free(struct footing *footing)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        ARRAY_FREE(footing->sides[side].profiles);
    }
}
