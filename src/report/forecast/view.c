#include "report/forecast/view.h"

static int compare_sizes(const void *left, const void *right)
{
    const struct candidate *first = *(const struct candidate *const *)left;
    const struct candidate *second = *(const struct candidate *const *)right;
    return first->cores != second->cores ? ORDER(second->cores, first->cores)
                                         : ORDER(first, second);
}

static size_t endpoint_rank(const struct forecast *forecast, size_t endpoint)
{
    const struct advice *advice = &forecast->advice;
    bool binds = advice->given && advice->binding.known && advice->binding.endpoint == endpoint;
    return binds ? SIZE_MAX : forecast->recorded.endpoints.items[endpoint].requests;
}

static int compare_endpoints(const void *left, const void *right, void *context)
{
    const struct view *view = context;
    size_t first = *(const size_t *)left;
    size_t second = *(const size_t *)right;
    int order = ORDER(endpoint_rank(view->forecast, second), endpoint_rank(view->forecast, first));
    return order != 0 ? order : ORDER(first, second);
}

static enum statistic deciding_statistic(const struct forecast *forecast)
{
    if (forecast->advice.given && forecast->advice.binding.known) {
        return forecast->advice.binding.goal->statistic;
    }
    const struct forecast_options *options = &forecast->options;
    return options->goals.count > 0 ? options->goals.items[0].statistic : STATISTIC_P99;
}

void view_init(struct view *view, const struct forecast *forecast)
{
    *view = (struct view){
        .forecast = forecast,
        .has_latency = forecast->recorded.latency.known,
        // Handlers' spans lack the wait before the handler, which every forecast includes.
        .estimates_today = range_estimates_today(forecast->options.range) ||
                           forecast->evidence.latency == LATENCY_SERVER,
        .statistic = deciding_statistic(forecast),
    };
    for (size_t index = 0; index < forecast->candidates.count; index++) {
        ARRAY_PUSH(view->sizes, &forecast->candidates.items[index]);
    }
    ARRAY_SORT(view->sizes, compare_sizes);
    if (forecast->advice.given) {
        view->advised = &forecast->candidates.items[forecast->advice.candidate];
        view->featured = view->advised;
    } else if (view->sizes.count > 0) {
        view->featured = view->sizes.items[0];
    }
    if (forecast->usage_rule.candidate.cores > 0) {
        view->usage_pick = &forecast->usage_rule.candidate;
    }

    for (size_t index = 0; index < forecast->recorded.endpoints.count; index++) {
        ARRAY_PUSH(view->endpoints, index);
    }
    if (view->endpoints.count > 1) {
        qsort_r(view->endpoints.items, view->endpoints.count, sizeof(size_t), compare_endpoints,
                view);
    }
}

void view_free(struct view *view)
{
    ARRAY_FREE(view->sizes);
    ARRAY_FREE(view->endpoints);
}

bool view_can_judge(const struct view *view)
{
    return view->featured != NULL && view->has_latency && !view->forecast->advice.is_doubted;
}

double view_mean_cores(const struct view *view)
{
    const struct range_facts *range = view->forecast->options.range;
    return range != NULL && !range->is_whole ? range->usage.mean_cores
                                             : view->forecast->recorded.mean_cores;
}

const struct latency *view_forecast(const struct view *view, const struct candidate *candidate,
                                    size_t endpoint)
{
    static const struct latency unknown = {.known = false};
    if (candidate == NULL) {
        return &unknown;
    }
    if (endpoint == VIEW_OVERALL) {
        return view->has_latency ? &candidate->latency : &candidate->added_delay;
    }
    return candidate->endpoints != NULL ? &candidate->endpoints[endpoint].latency : &unknown;
}

const struct latency *view_measured(const struct view *view, size_t endpoint)
{
    const struct recorded *recorded = &view->forecast->recorded;
    if (view->estimates_today) {
        return view_forecast(view, view->has_latency ? &view->forecast->baseline : NULL, endpoint);
    }
    return endpoint == VIEW_OVERALL ? &recorded->latency
                                    : &recorded->endpoints.items[endpoint].latency;
}

enum statistic view_statistic(const struct view *view, size_t endpoint)
{
    if (view_goal(view, endpoint, view->statistic) != NULL) {
        return view->statistic;
    }
    for (int statistic = STATISTIC_COUNT - 1; statistic >= 0; statistic--) {
        if (view_goal(view, endpoint, statistic) != NULL) {
            return statistic;
        }
    }
    return view->statistic;
}

const struct goal_line *view_goal(const struct view *view, size_t endpoint,
                                  enum statistic statistic)
{
    const struct goal_line *tightest = NULL;
    ARRAY_EACH (line, view->forecast->advice.goal_lines) {
        if (line->endpoint == endpoint && line->goal->statistic == statistic &&
            (tightest == NULL || line->milliseconds < tightest->milliseconds)) {
            tightest = line;
        }
    }
    return tightest;
}
