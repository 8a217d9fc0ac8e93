#include "report/diff/diff_wording.h"

#include <math.h>

#include "report/text/figures.h"
#include "report/text/values.h"

const char *diff_per(const struct diff *diff)
{
    if (diff->mode == DIFF_RATE) {
        return "second";
    }
    return diff->mode == DIFF_REQUEST ? "request" : NULL;
}

const char *diff_part_name(enum diff_part part)
{
    return part == DIFF_SELF ? "self" : "total";
}

static struct short_text figure_value(const struct diff *diff, long double value)
{
    return value_figure((double)value, diff->unit);
}

static struct short_text figure_percent(double percent)
{
    return figure_format("%s%%", value_figure(percent, "").text);
}

static struct short_text figure_difference(const struct diff *diff, const struct change *change)
{
    return figure_format("%s%s", change->difference > 0 ? "+" : "",
                         figure_value(diff, change->difference).text);
}

static struct short_text figure_points(const struct change *change)
{
    return figure_format("%s%s", change->points > 0 ? "+" : "",
                         figure_percent(change->points).text);
}

static struct short_text figure_aside(bool is_shown, struct short_text figure)
{
    return is_shown ? figure_format(" (%s)", figure.text) : (struct short_text){""};
}

static char *clause_of(const struct diff *diff, const struct diff_function *function,
                       enum diff_part part)
{
    const struct change *change = &function->parts[part];
    return memory_format(
        "%s: %s vs. %s%s, %s vs %s%s", diff_part_name(part),
        figure_value(diff, change->values[DIFF_NEW]).text,
        figure_value(diff, change->values[DIFF_BASE]).text,
        figure_aside(change->difference != 0, figure_difference(diff, change)).text,
        figure_percent(change->percents[DIFF_NEW]).text,
        figure_percent(change->percents[DIFF_BASE]).text,
        figure_aside(change->points != 0, figure_points(change)).text);
}

char *diff_summary(const struct diff *diff, const struct diff_function *function)
{
    char *total = clause_of(diff, function, DIFF_TOTAL);
    char *self = clause_of(diff, function, DIFF_SELF);
    char *summary = memory_format("%s\n%s", total, self);
    free(self);
    free(total);
    return summary;
}

char *diff_gate_sentence(const struct diff *diff)
{
    double limit = 100 * diff->gate.most_growth;
    switch (diff->gate.verdict) {
    case GATE_PASSED:
        return memory_format("Gate passed: no significant growth above %.6g%%.", limit);
    case GATE_TRIPPED:
        return memory_format("Gate tripped: significant growth above %.6g%%.", limit);
    case GATE_BLIND:
        return memory_format("%s", "The gate can't judge.");
    default:
        return NULL;
    }
}

char *diff_verdict_sentence(const struct diff *diff)
{
    if (diff->doubt != NULL) {
        return memory_format("Change can't be told from noise, as %s.", diff->doubt);
    }
    bool whole_changed = diff->whole.significance == SIGNIFICANCE_CHANGE;
    if (diff->changed == 0 && !whole_changed) {
        return memory_format("%s", "No change stands out from noise.");
    }
    const char *whole = diff->whole.difference > 0 ? "The whole grew" : "The whole shrank";
    if (diff->changed == 0) {
        return memory_format("%s significantly, though no one function stands out.", whole);
    }
    return memory_format("%s%s%s of %s function%s changed significantly%s.",
                         whole_changed ? whole : "", whole_changed ? ", and " : "",
                         figure_count((double)diff->changed).text,
                         figure_count((double)diff->functions.count).text,
                         figure_plural((double)diff->functions.count),
                         diff->mode == DIFF_RELATIVE ? " in share" : "");
}

char *diff_totals_ending(const struct diff *diff)
{
    if (diff->mode == DIFF_RELATIVE) {
        return memory_format(": %s in NEW vs. %s in BASE.",
                             figure_value(diff, diff->sides[DIFF_NEW].total).text,
                             figure_value(diff, diff->sides[DIFF_BASE].total).text);
    }
    const struct change *whole = &diff->whole;
    bool has_growth = whole->difference != 0 && whole->values[DIFF_BASE] > 0;
    double growth = has_growth ? (double)(whole->difference / whole->values[DIFF_BASE]) : 0;
    const char *per = diff_per(diff);
    return memory_format("%s%s: %s in NEW vs. %s in BASE%s.", per != NULL ? " per " : "",
                         per != NULL ? per : "", figure_value(diff, whole->values[DIFF_NEW]).text,
                         figure_value(diff, whole->values[DIFF_BASE]).text,
                         figure_aside(has_growth, figure_growth(growth)).text);
}

static char *scaling_clause(const struct diff *diff)
{
    const struct diff_side *base = &diff->sides[DIFF_BASE];
    const struct diff_side *new = &diff->sides[DIFF_NEW];
    if (diff->mode == DIFF_RATE) {
        return memory_format("NEW is divided by %s and BASE by %s",
                             value_figure(new->seconds, "seconds").text,
                             value_figure(base->seconds, "seconds").text);
    }
    if (diff->mode == DIFF_REQUEST) {
        return memory_format("NEW is divided by %s requests and BASE by %s",
                             figure_count((double)new->requests).text,
                             figure_count((double)base->requests).text);
    }
    if (diff->mode == DIFF_ABSOLUTE && base->stored == 0 &&
        base->profiles + new->profiles > DIFF_SIDES) {
        return memory_format("%s", "each side is the mean of its profiles");
    }
    if (base->scale == 1 && new->scale == 1) {
        return memory_format("%s", "values are as they were recorded");
    }
    enum diff_side_index side = new->scale > base->scale ? DIFF_NEW : DIFF_BASE;
    return memory_format("%s is multiplied by %.4g to match the other's %s", diff_side_name(side),
                         diff->sides[side].scale,
                         diff->mode == DIFF_RELATIVE ? "total" : "sampling rate");
}

char *diff_mode_sentence(const struct diff *diff)
{
    size_t base = MAXIMUM(diff->sides[DIFF_BASE].profiles, diff->sides[DIFF_BASE].stored);
    size_t new = MAXIMUM(diff->sides[DIFF_NEW].profiles, diff->sides[DIFF_NEW].stored);
    char profiles[96] = "";
    if (base + new > DIFF_SIDES) {
        snprintf(profiles, sizeof profiles, " Profiles: %zu in NEW, %zu in BASE.", new, base);
    }
    char *clause = scaling_clause(diff);
    char *sentence =
        memory_format("Mode: %s, so %s.%s", diff_mode_name(diff->mode), clause, profiles);
    free(clause);
    return sentence;
}

static enum differences differences_shown(const struct diff_view *view)
{
    if (view->differences != DIFFERENCES_USUAL) {
        return view->differences;
    }
    return view->diff->mode == DIFF_RELATIVE ? DIFFERENCES_RELATIVE : DIFFERENCES_BOTH;
}

char *diff_legend_sentence(const struct diff_view *view)
{
    return memory_format(
        "Self and Total are NEW's. A diff is NEW minus BASE%s.%s",
        differences_shown(view) == DIFFERENCES_ABSOLUTE ? "" : ", and its % is in points of share",
        view->diff->changed > 0 ? " A star marks what is significant." : "");
}

struct short_text diff_offence_phrase(const struct offence *offence)
{
    return figure_format("%s %s", diff_part_name(offence->part),
                         isfinite(offence->growth) ? figure_growth(offence->growth).text
                                                   : "is new");
}

static void table_add_change(struct table *table, const struct diff_view *view,
                             const struct change *change)
{
    enum differences shown = differences_shown(view);
    struct short_text first = shown == DIFFERENCES_RELATIVE ? figure_points(change)
                                                            : figure_difference(view->diff, change);
    table_add_cell(table, "%s", figure_value(view->diff, change->values[DIFF_NEW]).text);
    table_add_cell(table, "%s%s%s", first.text,
                   figure_aside(shown == DIFFERENCES_BOTH, figure_points(change)).text,
                   change->significance == SIGNIFICANCE_CHANGE ? " *" : "  ");
}

struct table diff_table(const struct diff_view *view)
{
    const struct diff *diff = view->diff;
    size_t rows = MINIMUM(view->most_rows, diff->functions.count);
    struct table table = {.left_out = diff->functions.count - rows};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Self", "Self diff  ", "Total", "Total diff  ", "Stacks",
                  "Name");
    for (size_t row = 0; row < rows; row++) {
        const struct diff_function *function = &diff->functions.items[row];
        table_add_row(&table, diff_function_changed(function) ? ROW_STRONG : ROW_PLAIN);
        table_add_change(&table, view, &function->parts[DIFF_SELF]);
        table_add_change(&table, view, &function->parts[DIFF_TOTAL]);
        table_add_cell(&table, "%s", figure_count((double)function->stacks).text);
        table_add_cell(&table, "%s", function->name);
    }
    return table;
}
