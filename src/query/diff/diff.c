#include "query/diff/diff.h"

#include <math.h>

#include "query/diff/assumption.h"
#include "query/diff/gate.h"
#include "query/diff/likeness.h"

// Scaling goes through a few doubles, so values this close were equal.
#define ROUNDING 1e-13L

// A merged side's total stays below this, to fit an int64_t.
#define MOST_MERGED 0x1p62L

const char *diff_mode_name(enum diff_mode mode)
{
    static const char *const names[] = {
        [DIFF_DEFAULT] = "default", [DIFF_ABSOLUTE] = "absolute", [DIFF_RELATIVE] = "relative",
        [DIFF_RATE] = "rate",       [DIFF_REQUEST] = "request",
    };
    return names[mode];
}

const char *diff_side_name(enum diff_side_index side)
{
    return side == DIFF_BASE ? "BASE" : "NEW";
}

bool diff_function_changed(const struct diff_function *function)
{
    return function->parts[DIFF_SELF].significance == SIGNIFICANCE_CHANGE ||
           function->parts[DIFF_TOTAL].significance == SIGNIFICANCE_CHANGE;
}

// Whole numbers were not scaled, and differ exactly.
static long double difference_of(long double base, long double new)
{
    bool are_whole = base == floorl(base) && new == floorl(new);
    return !are_whole && fabsl(new - base) <= ROUNDING * fabsl(base) ? 0 : new - base;
}

static struct change change_make(const struct footing *footing, const struct tally *tally)
{
    struct change change = {0};
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct footed_side *footed = &footing->sides[side];
        long double value = tally->sides[side].value;
        change.values[side] = value * footed->multiplier / footed->divisor;
        change.percents[side] = footed->total != 0 ? (double)(100 * value / footed->total) : 0;
    }
    change.difference = difference_of(change.values[DIFF_BASE], change.values[DIFF_NEW]);
    change.points = (double)difference_of(change.percents[DIFF_BASE], change.percents[DIFF_NEW]);
    return change;
}

static enum significance significance_of(bool is_significant)
{
    return is_significant ? SIGNIFICANCE_CHANGE : SIGNIFICANCE_NOISE;
}

// A difference that the machine's speed could explain is still a change if the steady functions
// didn't move with it.
static bool change_stands_out(const struct gate_evidence *evidence, size_t index,
                              const struct change *change)
{
    const struct finding *finding = &evidence->findings->items[index];
    if (finding->is_significant || evidence->footing->mode == DIFF_RELATIVE) {
        return finding->is_significant;
    }
    return finding->exceeds_sampling && evidence->yardstick->findings.items[index].is_significant &&
           (yardstick_growth(evidence->yardstick, index) > 0) == (change->difference > 0);
}

static void changes_list(struct diff *diff, const struct gate_evidence *evidence,
                         const struct dictionary *dictionary)
{
    diff->whole = change_make(evidence->footing, &evidence->tallies->whole);
    if (diff->doubt == NULL && diff->mode != DIFF_RELATIVE) {
        diff->whole.significance = significance_of(evidence->findings->whole.is_significant);
    }
    for (size_t number = 0; number < evidence->cast->functions.count; number++) {
        const struct cast_member *member = &evidence->cast->functions.items[number];
        struct diff_function function = {.name = dictionary_string(dictionary, member->name),
                                         .stacks = member->stacks};
        for (int part = 0; part < DIFF_PARTS; part++) {
            size_t index = tally_index(number, part);
            struct change *change = &function.parts[part];
            *change = change_make(evidence->footing, &evidence->tallies->items[index]);
            if (diff->doubt == NULL) {
                change->significance = significance_of(change_stands_out(evidence, index, change));
            }
        }
        diff->changed += diff_function_changed(&function);
        ARRAY_PUSH(diff->functions, function);
    }
}

// What the merged values are divided by. Where the profiles share a sampling rate that is its
// factor, so they stay whole; where they don't, they are kept as finely as fits.
static long double merge_step(const struct footed_side *footed)
{
    long double magnitude = 0;
    double rate_factor = footed->profiles.items[0].rate_factor;
    bool share_rate = true;
    ARRAY_EACH (profile, footed->profiles) {
        share_rate &= profile->rate_factor == rate_factor;
        ARRAY_EACH (sum, profile->sums->stacks) {
            magnitude += footed_weight(profile) * llabs(sum->value);
        }
    }
    return fmaxl(share_rate ? rate_factor : 0x1p-16L, magnitude / MOST_MERGED);
}

static void side_merge(struct diff *diff, enum diff_side_index index, const struct footing *footing,
                       const struct dictionary *dictionary)
{
    const struct footed_side *footed = &footing->sides[index];
    struct diff_side *side = &diff->sides[index];
    long double step = merge_step(footed);
    int64_t *values = NEW(int64_t, dictionary->stacks.entries.count);
    ARRAY_EACH (profile, footed->profiles) {
        ARRAY_EACH (sum, profile->sums->stacks) {
            values[sum->stack] += llroundl(footed_weight(profile) / step * sum->value);
        }
    }
    side->merged.type = memory_format("%s", diff->type);
    side->merged.unit = memory_format("%s", diff->unit);
    side->merged_scale = (double)(step * footed->multiplier / footed->divisor);
    for (uint32_t stack = 0; stack < dictionary->stacks.entries.count; stack++) {
        if (values[stack] != 0) {
            ARRAY_PUSH(side->merged.stacks,
                       (struct stack_sum){.stack = stack, .value = values[stack]});
            side->merged.total += values[stack];
        }
    }
    free(values);
}

static void warn_of_assumptions(const struct diff *diff, note_list *warnings)
{
    size_t base = diff->sides[DIFF_BASE].profiles;
    size_t new = diff->sides[DIFF_NEW].profiles;
    if (diff->doubt != NULL) {
        notes_add(warnings, "Change can't be told from noise, as %s.", diff->doubt);
    } else if (base + new == DIFF_SIDES && diff->mode != DIFF_RELATIVE &&
               diff->whole.difference != 0) {
        bool has_replicas =
            diff->sides[DIFF_BASE].stored + diff->sides[DIFF_NEW].stored > DIFF_SIDES;
        notes_add(warnings,
                  "%s can't show how much runs vary, so %.2g%% is assumed. Give several runs on "
                  "each side, or set --noise.",
                  has_replicas ? "Profiles from the same time count as one run. One run a side"
                               : "One profile a side",
                  100 * diff->noise);
    }
}

static void diff_measure(struct diff *diff, const struct footing *footing,
                         const struct diff_options *options, const struct dictionary *dictionary,
                         note_list *warnings)
{
    struct cast cast = cast_find(footing, dictionary);
    struct tallies tallies = tallies_find(footing, &cast, NULL);
    struct findings findings = {0};
    struct yardstick yardstick = {0};
    struct gate_evidence evidence = {footing, &cast, &tallies, &findings, &yardstick};
    bool is_relative = diff->mode == DIFF_RELATIVE;
    struct assumption assumption = options->noise >= 0
                                       ? (struct assumption){options->noise, options->noise}
                                       : assumption_find(diff->sides, &tallies);
    diff->noise = assumption.whole;
    diff->doubt = noise_doubt(footing, &tallies);
    if (diff->doubt == NULL) {
        findings =
            findings_make(footing, &tallies, assumption, is_relative ? DIFF_RISK : DIFF_RISK / 4);
    }
    if (diff->doubt == NULL && (options->has_gate || !is_relative)) {
        yardstick = yardstick_find(footing, &cast, &tallies, assumption);
    }
    changes_list(diff, &evidence, dictionary);
    warn_of_assumptions(diff, warnings);
    if (options->has_gate) {
        diff->gate = (struct gate){.verdict = GATE_BLIND, .most_growth = options->most_growth};
        if (diff->doubt == NULL) {
            gate_judge(diff, &evidence, options, warnings);
        } else if (!footing->has_negatives && footing->sides[DIFF_BASE].total > 0 &&
                   footing->sides[DIFF_NEW].total > 0) {
            gate_judge_sizes(diff, options);
        }
    }
    yardstick_free(&yardstick);
    findings_free(&findings);
    tallies_free(&tallies);
    cast_free(&cast);
}

bool diff_find(struct diff *diff, const struct diff_input inputs[DIFF_SIDES],
               const struct diff_options *options, const struct dictionary *dictionary,
               note_list *warnings, struct error *error)
{
    *diff = (struct diff){.mode = options->mode};
    if (!diff_check_likeness(inputs, &diff->type, &diff->unit, warnings, error)) {
        return false;
    }
    if (diff->mode == DIFF_DEFAULT) {
        diff->mode = value_type_is_snapshot(diff->type) ? DIFF_ABSOLUTE : DIFF_RELATIVE;
    }
    struct footing footing;
    bool good = footing_find(&footing, diff, inputs, warnings, error);
    if (good) {
        diff_measure(diff, &footing, options, dictionary, warnings);
        diff_sort(diff, &(struct diff_order){.by_values = diff->mode != DIFF_RELATIVE});
    }
    for (int side = 0; good && options->merges && side < DIFF_SIDES; side++) {
        side_merge(diff, side, &footing, dictionary);
    }
    footing_free(&footing);
    return good;
}

void diff_warn_of_focus(const struct diff *diff, uint32_t focus, note_list *warnings)
{
    if (focus != NO_ID && diff->mode == DIFF_RELATIVE) {
        notes_add(warnings, "Relative mode makes the focused function equal on both sides, and "
                            "shows only what moved within it. Another --mode shows its growth.");
    }
}

void diff_free(struct diff *diff)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        stack_sums_free(&diff->sides[side].merged);
    }
    ARRAY_FREE(diff->functions);
    ARRAY_FREE(diff->gate.offences);
}
