#include "report/diff/comparison.h"

#include "report/document.h"
#include "report/profiles/range_json.h"
#include "report/text/figures.h"

static void side_describe(json_t *object, const struct compared_side *side)
{
    document_set(object, "select", json_text(side->select));
    range_set(object, side->range);
    document_set(object, "weight", json_integer(side->weight));
    document_set(object, "parts", json_integer((json_int_t)side->parts));
}

json_t *report_comparison_document(const struct comparison *comparison,
                                   const struct diff_view *view)
{
    json_t *document = report_diff_document(view);
    side_describe(json_object_get(document, "base"), &comparison->sides[DIFF_BASE]);
    side_describe(json_object_get(document, "new"), &comparison->sides[DIFF_NEW]);
    return document;
}

static struct short_text weight_name(int weight)
{
    return weight == WEIGHTS[0] ? figure_format("all profiles")
                                : figure_format("the top %d%%", weight);
}

char *report_comparison_title(const struct comparison *comparison)
{
    const struct compared_side *new = &comparison->sides[DIFF_NEW];
    const struct compared_side *base = &comparison->sides[DIFF_BASE];
    if (new->weight != base->weight) {
        return memory_format("%s: %s vs. %s", new->select, weight_name(new->weight).text,
                             weight_name(base->weight).text);
    }
    if (new->range.start == base->range.start &&new->range.end == base->range.end) {
        return memory_format("%s vs. %s", new->select, base->select);
    }
    return memory_format(
        "%s: %s to %s vs. %s to %s", new->select, units_format_time(new->range.start).text,
        units_format_time(new->range.end).text, units_format_time(base->range.start).text,
        units_format_time(base->range.end).text);
}
