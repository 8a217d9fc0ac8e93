#include "range/history.h"

#include <math.h>

#include "query/top.h"

#define USUAL_ROWS 5
#define USUAL_STEPS 30
#define LEAST_DAYS 3

// The whole range, and then each point.
typedef ARRAY(struct stack_sums) sums_list;

static int64_t step_choose(struct interval range)
{
    int64_t length = range.end - range.start;
    if (length >= LEAST_DAYS * DAY) {
        return step_round_up(MAXIMUM(length / (HISTORY_STEP_LIMIT - 1), DAY));
    }
    return step_round_up(length / USUAL_STEPS);
}

static bool points_sum(struct history *history, const struct excerpt *excerpt, sums_list *list,
                       struct error *error)
{
    struct interval extent = excerpt_extent(excerpt);
    size_t stacks = 0;
    for (size_t index = 0; index < history->steps.count; index++) {
        struct interval interval = steps_interval(&history->steps, index);
        struct stack_sums sums = {.type = memory_format("%s", history->type),
                                  .unit = memory_format("%s", history->unit)};
        bool good = true;
        if (interval.end > extent.start && interval.start <= extent.end) {
            stack_sums_free(&sums);
            good = excerpt_sum_part(excerpt, interval, &sums, error);
        }
        ARRAY_PUSH(*list, sums);
        ARRAY_PUSH(history->points,
                   (struct history_point){interval, sums.length, 0,
                                          sums.length > 0 || sums.stacks.count > 0});
        stacks += sums.stacks.count;
        if (!good) {
            return false;
        }
        if (stacks > HISTORY_STACK_LIMIT) {
            error_set(error, "Give a longer step, or a shorter range.",
                      "the steps hold more than %d stacks together", HISTORY_STACK_LIMIT);
            return error_mark(error, ERROR_TOO_LARGE);
        }
    }
    return true;
}

static int compare_totals(const void *left, const void *right)
{
    const struct top_function *a = left;
    const struct top_function *b = right;
    return a->total != b->total ? ORDER(b->total, a->total) : strcmp(a->name, b->name);
}

// `places` gets each chosen name's place, plus one.
static bool functions_choose(struct history *history, const struct stack_sums *whole,
                             const struct reader *reader, const struct history_options *options,
                             size_t *places, struct error *error)
{
    struct top top = top_find(whole, reader->dictionary, SIZE_MAX);
    if (options->ranks_by_total) {
        ARRAY_SORT(top.functions, compare_totals);
    }
    size_t rows = options->rows > 0 ? MINIMUM(options->rows, HISTORY_FUNCTION_LIMIT) : USUAL_ROWS;
    struct pattern *pattern = pattern_new(&options->functions, reader->dictionary);
    ARRAY_EACH (function, top.functions) {
        if (pattern != NULL && !pattern_matches(pattern, function->id)) {
            continue;
        }
        if (history->functions.count == rows) {
            history->left_out++;
            continue;
        }
        size_t count = history->points.count;
        ARRAY_PUSH(
            history->functions,
            (struct history_function){function->name, NEW(int64_t, count), NEW(int64_t, count)});
        places[function->id] = history->functions.count;
    }
    bool good = pattern_explain(pattern, "--function", reader->warnings, error);
    pattern_free(pattern);
    top_free(&top);
    return good;
}

// The whole is in the finest unit of any point.
static void point_fill(struct history *history, size_t point, const struct stack_sums *sums,
                       const struct dictionary *dictionary, const size_t *places)
{
    int64_t factor = 1;
    int64_t finest = 1;
    units_relate(sums->unit, history->unit, &factor, &finest);
    history->points.items[point].total = sums->total * factor;
    if (sums->stacks.count == 0) {
        return;
    }
    struct top top = top_find(sums, dictionary, SIZE_MAX);
    ARRAY_EACH (row, top.functions) {
        if (places[row->id] > 0) {
            struct history_function *function = &history->functions.items[places[row->id] - 1];
            function->self[point] = row->self * factor;
            function->total[point] = row->total * factor;
        }
    }
    top_free(&top);
}

static bool history_fill(struct history *history, sums_list *list, const struct reader *reader,
                         const struct history_options *options, struct error *error)
{
    uint32_t focus = NO_ID;
    if (!shape_apply(list->items, list->count, options->shape, reader->dictionary, &focus,
                     reader->warnings, error)) {
        return false;
    }
    size_t *places = NEW(size_t, reader->dictionary->strings.entries.count);
    bool good = functions_choose(history, &list->items[0], reader, options, places, error);
    for (size_t point = 0; good && point < history->points.count; point++) {
        point_fill(history, point, &list->items[point + 1], reader->dictionary, places);
    }
    free(places);
    return good;
}

bool history_find(struct history *history, const struct reader *reader,
                  const struct range_query *query, const struct history_options *options,
                  struct error *error)
{
    *history = (struct history){0};
    int64_t step = options->step > 0 ? options->step : step_choose(query->range);
    struct excerpt excerpt = {0};
    sums_list list = {0};
    ARRAY_PUSH(list, (struct stack_sums){0});
    bool good = steps_make(&history->steps, query->range, step, HISTORY_STEP_LIMIT, error) &&
                excerpt_open(&excerpt, reader, query, error) &&
                excerpt_sum(&excerpt, &list.items[0], error);
    if (good) {
        history->type = memory_format("%s", list.items[0].type);
        history->unit = memory_format("%s", list.items[0].unit);
        history->is_snapshot = excerpt.is_snapshot;
        good = points_sum(history, &excerpt, &list, error) &&
               history_fill(history, &list, reader, options, error);
    }
    ARRAY_EACH (sums, list) {
        stack_sums_free(sums);
    }
    ARRAY_FREE(list);
    excerpt_free(&excerpt);
    return good;
}

void history_free(struct history *history)
{
    ARRAY_EACH (function, history->functions) {
        free(function->self);
        free(function->total);
    }
    ARRAY_FREE(history->functions);
    ARRAY_FREE(history->points);
    free(history->type);
    free(history->unit);
}

double history_rate(const struct history *history, size_t point, int64_t value)
{
    const struct history_point *own = &history->points.items[point];
    if (history->is_snapshot) {
        return own->has_profiles ? (double)value : NAN;
    }
    return own->length > 0 ? (double)value * SECOND / (double)own->length : NAN;
}

double history_share(const struct history *history, size_t point, int64_t value)
{
    int64_t total = history->points.items[point].total;
    return total != 0 ? (double)value / (double)total : NAN;
}
