#include "query/diff/gate.h"

#include <math.h>
#include <stdio.h>

#include "query/diff/interrupts.h"

// So that growth of exactly the limit passes, whatever the rounding.
#define ROUNDING 1e-9

static double change_growth(const struct change *change)
{
    return change->difference == 0 ? 0 : (double)(change->difference / change->values[DIFF_BASE]);
}

// Where only the yardstick shows a change, the machine's speed may be a part of the difference.
static double growth_find(const struct gate_evidence *evidence, size_t index,
                          const struct change *change)
{
    const struct yardstick *yardstick = evidence->yardstick;
    double against_rest =
        yardstick->findings.items[index].is_significant ? yardstick_growth(yardstick, index) : 0;
    if (evidence->footing->mode == DIFF_RELATIVE) {
        return against_rest;
    }
    return evidence->findings->items[index].is_significant
               ? change_growth(change)
               : fmin(change_growth(change), against_rest);
}

static int compare_offences(const void *left, const void *right)
{
    const struct offence *a = left;
    const struct offence *b = right;
    if (a->name == NULL || b->name == NULL) {
        return ORDER(a->name != NULL, b->name != NULL);
    }
    if (a->excess != b->excess) {
        return ORDER(b->excess, a->excess);
    }
    return a->part != b->part ? ORDER(a->part, b->part) : strcmp(a->name, b->name);
}

static bool change_is_growth(const struct change *change)
{
    return change->significance == SIGNIFICANCE_CHANGE && change->difference > 0;
}

// False if the function didn't grow by more than is allowed.
static bool offence_find(struct offence *offence, const struct diff *diff, size_t number,
                         const struct gate_evidence *evidence, const struct diff_options *options)
{
    const struct diff_function *function = &diff->functions.items[number];
    struct offence offences[DIFF_PARTS];
    bool offends[DIFF_PARTS];
    for (int part = 0; part < DIFF_PARTS; part++) {
        const struct change *change = &function->parts[part];
        double growth = growth_find(evidence, tally_index(number, part), change);
        double share = change->percents[DIFF_NEW] / 100;
        offences[part] =
            (struct offence){function->name, part, growth, share * (1 - 1 / (1 + fmax(growth, 0)))};
        offends[part] = change_is_growth(change) && growth > options->most_growth + ROUNDING &&
                        share >= options->least_share;
    }
    // What only moved in from a callee, as by inlining, is no growth. The root has no total to
    // show that by in relative mode, nor has what is nearly all of the profile.
    const struct change *total = &function->parts[DIFF_TOTAL];
    bool only_moved = total->difference < function->parts[DIFF_SELF].difference / 2 &&
                      (diff->mode != DIFF_RELATIVE || total->percents[DIFF_BASE] < 50);
    *offence = offences[offends[DIFF_TOTAL] ? DIFF_TOTAL : DIFF_SELF];
    return offends[DIFF_TOTAL] || (offends[DIFF_SELF] && !only_moved);
}

// Interrupts vary severalfold with what else the machine does, which only a spread can allow for.
static void functions_judge(struct diff *diff, const struct gate_evidence *evidence,
                            const struct diff_options *options, note_list *warnings)
{
    bool has_spread = spread_freedom(evidence->tallies->profiles) > 0;
    double *interrupts = interrupts_differences(diff, evidence->footing, evidence->cast);
    const char *excused = NULL;
    for (size_t number = 0; number < diff->functions.count; number++) {
        struct offence offence;
        if (!offence_find(&offence, diff, number, evidence, options)) {
            continue;
        }
        long double difference = diff->functions.items[number].parts[offence.part].difference;
        if (!has_spread && interrupts[tally_index(number, offence.part)] > difference / 2) {
            excused = offence.name;
        } else {
            ARRAY_PUSH(diff->gate.offences, offence);
        }
    }
    free(interrupts);
    if (excused != NULL) {
        notes_add(warnings,
                  "Interrupts grew, as in %s. They depend on what else the machine does, so the "
                  "gate judges them only with several runs on a side.",
                  excused);
    }
}

// Of the whole, or in relative mode of the function that is measured best.
static double reach_find(const struct findings *findings, size_t count, enum diff_mode mode)
{
    const struct finding *best = &findings->whole;
    for (size_t index = 0; mode == DIFF_RELATIVE && index < count; index++) {
        best = findings->items[index].deviation < best->deviation ? &findings->items[index] : best;
    }
    return findings_reach(findings, best);
}

static void warn_of_reach(const struct diff *diff, note_list *warnings)
{
    const struct gate *gate = &diff->gate;
    if (gate->verdict != GATE_PASSED || gate->reach <= gate->most_growth) {
        return;
    }
    char growth[32] = "more than double";
    if (gate->reach < 0.99) {
        snprintf(growth, sizeof growth, "grow by about %.2g%%", 100 * gate->reach);
    }
    notes_add(warnings,
              "%s would have to %s to stand out from this noise. For a finer gate, record longer, "
              "or give more runs on each side.",
              diff->mode == DIFF_RELATIVE ? "Even the largest function" : "The whole", growth);
}

void gate_judge(struct diff *diff, const struct gate_evidence *evidence,
                const struct diff_options *options, note_list *warnings)
{
    struct gate *gate = &diff->gate;
    double growth = change_growth(&diff->whole);
    if (change_is_growth(&diff->whole) && growth > options->most_growth + ROUNDING) {
        ARRAY_PUSH(gate->offences, (struct offence){.part = DIFF_TOTAL, .growth = growth});
    }
    functions_judge(diff, evidence, options, warnings);
    if (diff->mode == DIFF_RELATIVE) {
        notes_add(warnings, "Relative mode compares shares, so the gate can't see everything "
                            "getting slower alike. Use --mode absolute, rate or request for that.");
    }
    ARRAY_SORT(gate->offences, compare_offences);
    gate->verdict = gate->offences.count > 0 ? GATE_TRIPPED : GATE_PASSED;
    gate->reach = reach_find(evidence->findings, evidence->tallies->count, diff->mode);
    warn_of_reach(diff, warnings);
    if (gate->verdict == GATE_TRIPPED && diff->mode == DIFF_RELATIVE &&
        spread_freedom(evidence->tallies->profiles) == 0) {
        notes_add(warnings, "One profile a side can't show how much a function varies between "
                            "runs. If unchanged code trips the gate, give several runs on each "
                            "side, or raise --noise.");
    }
}

// In relative mode a function is set against the rest, as a large one's share hardly moves.
static bool change_may_offend(const struct change *change, const struct diff *diff)
{
    double growth = change_growth(change);
    if (diff->mode == DIFF_RELATIVE && change->difference > 0) {
        double base_rest = 100 - change->percents[DIFF_BASE];
        growth = (1 + growth) * base_rest / fmax(100 - change->percents[DIFF_NEW], 0) - 1;
    }
    return !(growth <= diff->gate.most_growth + ROUNDING);
}

void gate_judge_sizes(struct diff *diff, const struct diff_options *options)
{
    bool may_offend = change_may_offend(&diff->whole, diff);
    ARRAY_EACH (function, diff->functions) {
        for (int part = 0; part < DIFF_PARTS; part++) {
            const struct change *change = &function->parts[part];
            may_offend |= change->percents[DIFF_NEW] / 100 >= options->least_share &&
                          change_may_offend(change, diff);
        }
    }
    diff->gate.verdict = may_offend ? GATE_BLIND : GATE_PASSED;
    diff->gate.reach = NAN;
}
