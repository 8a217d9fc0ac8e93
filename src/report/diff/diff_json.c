#include <math.h>

#include "report/diff/diff_wording.h"
#include "report/document.h"

// A value per request may be tiny, so it keeps its digits and not a number of decimals.
static json_t *value_json(long double value)
{
    bool is_whole = value == floorl(value) && fabsl(value) <= INT64_MAX;
    return is_whole ? json_integer((json_int_t)value) : json_real((double)value);
}

static json_t *count_json(uint64_t count)
{
    return count > 0 ? value_json(count) : json_null();
}

static json_t *change_json(const struct change *change)
{
    json_t *object = json_object();
    document_set(object, "base", value_json(change->values[DIFF_BASE]));
    document_set(object, "new", value_json(change->values[DIFF_NEW]));
    document_set(object, "diff", value_json(change->difference));
    document_set(object, "base_pct", json_real(change->percents[DIFF_BASE]));
    document_set(object, "new_pct", json_real(change->percents[DIFF_NEW]));
    document_set(object, "diff_pct", json_real(change->points));
    document_set(object, "significant",
                 change->significance == SIGNIFICANCE_UNKNOWN
                     ? json_null()
                     : json_boolean(change->significance == SIGNIFICANCE_CHANGE));
    return object;
}

static json_t *side_json(const struct diff_side *side)
{
    json_t *object = json_object();
    document_set(object, "total", value_json(side->total));
    document_set(object, "scale", json_real(side->scale));
    document_set(object, "profiles", count_json(side->stored > 0 ? side->stored : side->profiles));
    document_set(object, "samples", count_json(side->count));
    document_set(object, "seconds", document_number_if(side->seconds > 0, side->seconds));
    document_set(object, "requests", count_json(side->requests));
    return object;
}

static json_t *gate_json(const struct gate *gate)
{
    static const char *const verdicts[] = {
        [GATE_PASSED] = "passed", [GATE_TRIPPED] = "tripped", [GATE_BLIND] = "unknown"};
    json_t *offences = json_array();
    ARRAY_EACH (offence, gate->offences) {
        json_t *row = json_object();
        document_set(row, "name", json_text(offence->name));
        document_set(row, "of", json_text(diff_part_name(offence->part)));
        document_set(row, "growth_pct", document_number(100 * offence->growth));
        json_array_append_new(offences, row);
    }
    json_t *object = json_object();
    document_set(object, "verdict", json_text(verdicts[gate->verdict]));
    document_set(object, "fail_above_pct", document_number(100 * gate->most_growth));
    document_set(object, "reach_pct",
                 document_number_if(gate->verdict != GATE_BLIND, 100 * gate->reach));
    document_set(object, "growths", offences);
    return object;
}

static json_t *function_json(const struct diff *diff, const struct diff_function *function)
{
    json_t *row = json_object();
    document_set(row, "name", json_text(function->name));
    document_set(row, "stacks", json_integer((json_int_t)function->stacks));
    document_set(row, "total", change_json(&function->parts[DIFF_TOTAL]));
    document_set(row, "self", change_json(&function->parts[DIFF_SELF]));
    document_set(row, "summary", document_take_text(diff_summary(diff, function)));
    return row;
}

// What the terminal says above its table.
static json_t *summary_json(const struct diff *diff)
{
    char *ending = diff_totals_ending(diff);
    char *gate = diff_gate_sentence(diff);
    note_list sentences = {0};
    notes_add(&sentences, "Total %s%s", diff->type, ending);
    ARRAY_PUSH(sentences, diff_mode_sentence(diff));
    ARRAY_PUSH(sentences, diff_verdict_sentence(diff));
    if (gate != NULL) {
        ARRAY_PUSH(sentences, gate);
    }
    json_t *summary = document_notes(&sentences);
    notes_free(&sentences);
    free(ending);
    return summary;
}

json_t *report_diff_document(const struct diff_view *view)
{
    const struct diff *diff = view->diff;
    json_t *document = document_new(view->warnings);
    document_set(document, "mode", json_text(diff_mode_name(diff->mode)));
    document_set(document, "type", json_text(diff->type));
    document_set(document, "unit", json_text(diff->unit));
    document_set(document, "per", json_text(diff_per(diff)));
    document_set(document, "summary", summary_json(diff));
    document_set(document, "base", side_json(&diff->sides[DIFF_BASE]));
    document_set(document, "new", side_json(&diff->sides[DIFF_NEW]));
    document_set(document, "noise_pct", document_number(100 * diff->noise));
    document_set(document, "whole", change_json(&diff->whole));
    document_set(document, "gate",
                 diff->gate.verdict != GATE_NONE ? gate_json(&diff->gate) : json_null());
    json_t *functions = json_array();
    for (size_t row = 0; row < MINIMUM(view->most_rows, diff->functions.count); row++) {
        json_array_append_new(functions, function_json(diff, &diff->functions.items[row]));
    }
    document_set(document, "functions", functions);
    return document;
}
