#include "report/flame/clauses.h"

#include <math.h>

#include "report/diff/diff_wording.h"
#include "report/text/values.h"

// Scaling leaves this much of an error between values that are equal.
#define ROUNDING 1e-12

static double percent_of(const struct flame_side *side, int64_t value)
{
    return side->sums->total != 0 ? 100 * (double)value / (double)side->sums->total : 0;
}

static double difference_of(double new, double base)
{
    return fabs(new - base) <= ROUNDING * fabs(base) ? 0 : new - base;
}

static struct change change_of(const struct flame *flame, const int64_t values[FLAME_SIDES])
{
    double new = (double)values[FLAME_NEW] * flame->sides[FLAME_NEW].scale;
    double base = (double)values[FLAME_BASE] * flame->sides[FLAME_BASE].scale;
    double new_percent = percent_of(&flame->sides[FLAME_NEW], values[FLAME_NEW]);
    double base_percent = percent_of(&flame->sides[FLAME_BASE], values[FLAME_BASE]);
    return (struct change){
        .values = {[DIFF_NEW] = new, [DIFF_BASE] = base},
        .difference = difference_of(new, base),
        .percents = {[DIFF_NEW] = new_percent, [DIFF_BASE] = base_percent},
        .points = difference_of(new_percent, base_percent),
    };
}

char *clauses_of_node(const struct flame *flame, const struct flame_node *node)
{
    const struct flame_side *side = &flame->sides[FLAME_NEW];
    const char *unit = side->sums->unit;
    if (flame->side_count > 1) {
        struct diff_function block = {.parts = {[DIFF_SELF] = change_of(flame, node->self),
                                                [DIFF_TOTAL] = change_of(flame, node->total)}};
        return diff_summary(&(struct diff){.unit = unit}, &block);
    }
    int64_t total = node->total[FLAME_NEW];
    int64_t self = node->self[FLAME_NEW];
    return memory_format("total: %s, %s%%\nself: %s, %s%%",
                         value_figure((double)total * side->scale, unit).text,
                         value_figure(percent_of(side, total), "").text,
                         value_figure((double)self * side->scale, unit).text,
                         value_figure(percent_of(side, self), "").text);
}
