#include "report/forecast/forecast_tables.h"

#include "report/text/figures.h"

#define BLANK "-"

static void add_value(struct table *table, const struct latency *latency, enum statistic statistic)
{
    table_add_cell(table, "%s",
                   latency->known ? figure_milliseconds(latency->value[statistic]).text : BLANK);
}

static void add_interval(struct table *table, const struct latency *latency,
                         enum statistic statistic)
{
    struct short_text range = figure_range(latency->low[statistic], latency->high[statistic]);
    table_add_cell(table, "%s", latency->known ? range.text : BLANK);
}

// The index that lies farthest from every chosen one.
static size_t widest_gap(const bool *chosen, size_t count)
{
    size_t best = 0;
    size_t best_distance = 0;
    for (size_t index = 0; index < count; index++) {
        size_t distance = count;
        for (size_t other = 0; other < count; other++) {
            if (chosen[other]) {
                distance = MINIMUM(distance, MAXIMUM(index, other) - MINIMUM(index, other));
            }
        }
        if (distance > best_distance) {
            best = index;
            best_distance = distance;
        }
    }
    return best;
}

// Marks the sizes to show: the featured one and the next down, then an even spread.
static bool *sizes_choose(const struct view *view, size_t most)
{
    size_t count = view->sizes.count;
    bool *chosen = NEW(bool, count);
    size_t taken = 0;
    for (size_t index = 0; index < count && taken < most; index++) {
        chosen[index] = view->sizes.items[index] == view->featured ||
                        (index > 0 && view->sizes.items[index - 1] == view->advised);
        taken += chosen[index];
    }
    for (; taken < MINIMUM(most, count); taken++) {
        chosen[widest_gap(chosen, count)] = true;
    }
    return chosen;
}

static const char *size_remark(const struct view *view, const struct candidate *candidate)
{
    bool is_cliff = candidate->runtime.is_cliff;
    if (candidate == view->advised) {
        return is_cliff ? "advised, cliff" : "advised";
    }
    if (candidate->overloaded) {
        return "overloaded";
    }
    if (candidate->slows_callers) {
        return "slows callers";
    }
    if (!view->has_latency) {
        return is_cliff ? "cliff" : "";
    }
    if (is_cliff) {
        return candidate->meets_goals ? "meets, cliff" : "misses, cliff";
    }
    return candidate->meets_goals ? "meets goal" : "misses goal";
}

struct table sizes_table(const struct view *view, size_t most)
{
    enum statistic chief = view->statistic;
    enum statistic side = chief == STATISTIC_MEAN ? STATISTIC_P99 : STATISTIC_MEAN;
    const char *suffix = view->has_latency ? "" : " delay";
    struct table table = {0};
    table_add_row(&table, ROW_HEADING);
    table_add_cell(&table, "Cores");
    table_add_cell(&table, "%s%s", statistic_name(side), suffix);
    table_add_cell(&table, "%s%s", statistic_name(chief), suffix);
    table_add_cell(&table, "90%% interval");
    table_add_cell(&table, "throttled");
    table_add_cell(&table, "impacted");
    table_add_cell(&table, "%s", "");

    if (view->has_latency) {
        table_add_row(&table, ROW_PLAIN);
        table_add_cell(&table, "today");
        add_value(&table, view_measured(view, VIEW_OVERALL), side);
        add_value(&table, view_measured(view, VIEW_OVERALL), chief);
        for (int column = 0; column < 3; column++) {
            table_add_cell(&table, BLANK);
        }
        table_add_cell(&table, "%s", view->estimates_today ? "estimated" : "measured");
    }

    bool *chosen = sizes_choose(view, most);
    for (size_t index = 0; index < view->sizes.count; index++) {
        const struct candidate *candidate = view->sizes.items[index];
        const struct latency *latency = view_forecast(view, candidate, VIEW_OVERALL);
        if (!chosen[index]) {
            table.left_out++;
            continue;
        }
        table_add_row(&table, candidate == view->advised ? ROW_STRONG : ROW_PLAIN);
        table_add_cell(&table, "%s", figure_size(candidate->cores).text);
        add_value(&table, latency, side);
        add_value(&table, latency, chief);
        add_interval(&table, latency, chief);
        bool quota = candidate->limit_kind == LIMIT_QUOTA;
        table_add_cell(&table, "%s", quota ? figure_share(candidate->throttled_share).text : BLANK);
        table_add_cell(&table, "%s", figure_share(candidate->impacted_share).text);
        table_add_cell(&table, "%s", size_remark(view, candidate));
    }
    free(chosen);
    return table;
}

static void add_goal(struct table *table, const struct candidate_endpoint *own)
{
    const struct goal *goal = own->check.goal;
    if (own->check.known) {
        struct short_text (*show)(double) = goal->relative ? figure_growth : figure_milliseconds;
        table_add_cell(table, "%s", show(own->check.cautious).text);
        table_add_cell(table, "%s under %s", statistic_name(goal->statistic),
                       show(goal->bound).text);
    } else {
        table_add_cell(table, BLANK);
        table_add_cell(table, "none");
    }
    table_add_cell(table, "%s", figure_share(own->impacted_share).text);
}

static void add_endpoint(struct table *table, const struct view *view, size_t endpoint, bool wide)
{
    const struct goal_check *binding = &view->forecast->advice.binding;
    const struct candidate_endpoint *own = &view->featured->endpoints[endpoint];
    bool binds = view->advised != NULL && binding->known && binding->endpoint == endpoint;
    bool judged = wide && own->check.known && view_can_judge(view);
    enum statistic statistic = judged ? own->check.goal->statistic : view_statistic(view, endpoint);
    const struct latency *today = view_measured(view, endpoint);
    const struct latency *after = view_forecast(view, view->featured, endpoint);
    bool comparable = today->known && after->known && today->value[statistic] > 0;
    double growth = comparable ? after->value[statistic] / today->value[statistic] - 1 : 0;

    table_add_row(table, judged && !own->meets_goals ? ROW_ALARM
                         : binds && !wide            ? ROW_STRONG
                                                     : ROW_PLAIN);
    table_add_cell(table, "%s", view->forecast->recorded.endpoints.items[endpoint].name);
    add_value(table, today, statistic);
    add_value(table, after, statistic);
    add_interval(table, after, statistic);
    table_add_cell(table, "%s", comparable ? figure_growth(growth).text : BLANK);
    if (wide) {
        add_goal(table, own);
    }
    const char *outcome = !judged ? "" : own->meets_goals ? "meets goal" : "misses goal";
    if (statistic != view->statistic) {
        table_add_cell(table, "its %s%s%s", statistic_name(statistic), judged ? " " : "", outcome);
    } else {
        table_add_cell(table, "%s", binds && !wide ? "binds" : outcome);
    }
}

struct table endpoints_table(const struct view *view, size_t most, bool wide)
{
    struct table table = {0};
    if (view->featured == NULL || view->endpoints.count == 0) {
        return table;
    }
    table_add_row(&table, ROW_HEADING);
    table_add_cell(&table, "Endpoint");
    table_add_cell(&table, "%s today", statistic_name(view->statistic));
    table_add_cell(&table, "at %s", figure_cores(view->featured->cores).text);
    table_add_cell(&table, "90%% interval");
    table_add_cell(&table, "change");
    if (wide) {
        table_add_cell(&table, "could reach");
        table_add_cell(&table, "goal");
        table_add_cell(&table, "impacted");
    }
    table_add_cell(&table, "%s", "");
    size_t shown = MINIMUM(view->endpoints.count, most);
    for (size_t index = 0; index < shown; index++) {
        add_endpoint(&table, view, view->endpoints.items[index], wide);
    }
    table.left_out = view->endpoints.count - shown;
    return table;
}
