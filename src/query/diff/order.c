#include <math.h>

#include "query/diff/diff.h"

static long double shown_difference(const struct change *change, const struct diff_order *order)
{
    return order->by_values ? change->difference : change->points;
}

static long double column_value(const struct diff_function *function,
                                const struct diff_order *order)
{
    switch (order->column) {
    case DIFF_BY_SELF:
        return function->parts[DIFF_SELF].values[DIFF_NEW];
    case DIFF_BY_TOTAL:
        return function->parts[DIFF_TOTAL].values[DIFF_NEW];
    case DIFF_BY_STACKS:
        return function->stacks;
    case DIFF_BY_SELF_DIFFERENCE:
        return shown_difference(&function->parts[DIFF_SELF], order);
    case DIFF_BY_TOTAL_DIFFERENCE:
        return shown_difference(&function->parts[DIFF_TOTAL], order);
    default:
        return diff_function_changed(function);
    }
}

static int compare_in_column(const struct diff_function *a, const struct diff_function *b,
                             const struct diff_order *order)
{
    if (order->column == DIFF_BY_NAME) {
        return strcmp(a->name, b->name);
    }
    int result = ORDER(column_value(b, order), column_value(a, order));
    for (int part = 0; result == 0 && order->column == DIFF_BY_CHANGE && part < DIFF_PARTS;
         part++) {
        result = ORDER(fabsl(shown_difference(&b->parts[part], order)),
                       fabsl(shown_difference(&a->parts[part], order)));
    }
    return result;
}

static int compare_functions(const void *left, const void *right, void *context)
{
    const struct diff_function *a = left;
    const struct diff_function *b = right;
    const struct diff_order *order = context;
    int result = order->reversed ? compare_in_column(b, a, order) : compare_in_column(a, b, order);
    return result != 0 ? result : strcmp(a->name, b->name);
}

void diff_sort(struct diff *diff, const struct diff_order *order)
{
    struct diff_order context = *order;
    if (diff->functions.count > 1) {
        qsort_r(diff->functions.items, diff->functions.count, sizeof *diff->functions.items,
                compare_functions, &context);
    }
}
