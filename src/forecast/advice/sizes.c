#include "forecast/advice/sizes.h"

#include <math.h>

#include "forecast/recorded/concurrency.h"
#include "forecast/recorded/usage.h"

#define LADDER_STEPS 7
#define MOST_GROWTH_STEPS 4
#define MOST_HALVINGS 8

struct search {
    struct forecast *forecast;
    struct ensemble *ensemble;
    const struct progress *progress;
    size_t expected; // candidates
    double traffic;  // as a multiple of what was recorded
    double demand;   // cores, on average, at that traffic
    ARRAY(struct goal_check) checks;
};

double sizes_round_up(double cores, enum limit_kind kind)
{
    double parts = kind == LIMIT_CPUSET || cores > 16 ? 1 : cores > 4 ? 4 : cores > 0.2 ? 20 : 100;
    return CLAMP(ceil(cores * parts - 1e-6), 1, FORECAST_MOST_CORES * parts) / parts;
}

// How far past its goal a check is, as a ratio of latencies.
static double strain(const struct goal_check *check)
{
    double base = check->goal->relative ? 1 : 0;
    return (check->cautious + base) / (check->goal->bound + base);
}

struct goal_check sizes_judge(const struct forecast *forecast, struct candidate *candidate,
                              const struct growth *growths)
{
    const struct recorded *recorded = &forecast->recorded;
    candidate->impacted_share = concurrency_impacted(&recorded->concurrency, candidate->cores);
    bool keeps_up = !candidate->overloaded && !candidate->slows_callers;
    struct goal_check worst = {0};
    for (size_t endpoint = 0; endpoint < recorded->endpoints.count; endpoint++) {
        const struct recorded_endpoint *measured = &recorded->endpoints.items[endpoint];
        struct candidate_endpoint *own = &candidate->endpoints[endpoint];
        own->impacted_share = concurrency_impacted(&measured->concurrency, candidate->cores);
        ARRAY_EACH (goal, forecast->options.goals) {
            double growth = growths == NULL ? 0 : growths[endpoint].cautious[goal->statistic];
            struct goal_check check = {true, goal, endpoint, candidate->cores,
                                       goal->relative ? growth
                                                      : own->latency.high[goal->statistic]};
            if (goal_covers(goal, measured->name) &&
                (!own->check.known || strain(&check) > strain(&own->check))) {
                own->check = check;
            }
        }
        own->meets_goals = own->check.known && strain(&own->check) <= 1 && keeps_up;
        if (own->check.known && (!worst.known || strain(&own->check) > strain(&worst))) {
            worst = own->check;
        }
    }
    candidate->meets_goals = worst.known && strain(&worst) <= 1 && keeps_up;
    return worst;
}

static struct goal_check evaluate(const struct search *search, double cores,
                                  struct candidate *candidate)
{
    struct growth *growths = NEW(struct growth, search->forecast->recorded.endpoints.count);
    ensemble_forecast(search->ensemble, cores, candidate, growths);
    candidate->slows_callers = search->forecast->options.callers > 0 &&
                               search->forecast->recorded.requests > 0 && cores < search->demand;
    struct goal_check check = sizes_judge(search->forecast, candidate, growths);
    free(growths);
    return check;
}

// Adds the size, unless it is there. With `in_order`, the list stays largest first.
static void try_size(struct search *search, double cores, bool in_order)
{
    struct forecast *forecast = search->forecast;
    ARRAY_EACH (candidate, forecast->candidates) {
        if (candidate->cores == cores) {
            return;
        }
    }
    double done = (double)forecast->candidates.count / (double)search->expected;
    progress_report(search->progress, "Replaying", MINIMUM(done, 1));
    struct candidate candidate;
    struct goal_check check = evaluate(search, cores, &candidate);
    ARRAY_PUSH(forecast->candidates, candidate);
    ARRAY_PUSH(search->checks, check);
    size_t place = search->checks.count - 1;
    for (; in_order && place > 0 && forecast->candidates.items[place - 1].cores < cores; place--) {
        forecast->candidates.items[place] = forecast->candidates.items[place - 1];
        search->checks.items[place] = search->checks.items[place - 1];
    }
    forecast->candidates.items[place] = candidate;
    search->checks.items[place] = check;
}

const struct candidate *sizes_neighbour(const struct forecast *forecast, double cores, bool above)
{
    const struct candidate *nearest = NULL;
    double sign = above ? 1 : -1;
    ARRAY_EACH (candidate, forecast->candidates) {
        if (sign * candidate->cores > sign * cores &&
            (nearest == NULL || sign * candidate->cores < sign * nearest->cores)) {
            nearest = candidate;
        }
    }
    return nearest;
}

const struct candidate *sizes_smallest_safe(const struct forecast *forecast)
{
    const struct candidate *smallest = NULL;
    ARRAY_EACH (candidate, forecast->candidates) {
        const struct candidate *larger = sizes_neighbour(forecast, candidate->cores, true);
        if (candidate->meets_goals && (larger == NULL || larger->meets_goals) &&
            (smallest == NULL || candidate->cores < smallest->cores)) {
            smallest = candidate;
        }
    }
    return smallest;
}

// From today's size down to about the mean usage, then up if need be, then between the last two.
static void search_sizes(struct search *search)
{
    struct forecast *forecast = search->forecast;
    enum limit_kind kind = forecast->options.limit_kind;
    double today = forecast->recorded.cores;
    double top = today * MAXIMUM(search->traffic, 1);
    double bottom = MINIMUM(1.1 * search->demand, top / 2);
    try_size(search, kind == LIMIT_CPUSET ? ceil(today) : today, true);
    for (int step = search->traffic > 1 ? 0 : 1; step <= LADDER_STEPS; step++) {
        try_size(search, sizes_round_up(top * pow(bottom / top, (double)step / LADDER_STEPS), kind),
                 true);
    }
    bool has_goals = forecast->recorded.endpoints.count > 0;
    for (int step = 0;
         has_goals && step < MOST_GROWTH_STEPS && sizes_smallest_safe(forecast) == NULL; step++) {
        try_size(search, sizes_round_up(1.5 * forecast->candidates.items[0].cores, kind), true);
    }
    for (int step = 0; step < MOST_HALVINGS && sizes_smallest_safe(forecast) != NULL; step++) {
        double safe = sizes_smallest_safe(forecast)->cores;
        const struct candidate *smaller = sizes_neighbour(forecast, safe, false);
        double middle = (safe + (smaller != NULL ? smaller->cores : 0)) / 2;
        double cores = sizes_round_up(middle, kind);
        if (cores < safe) {
            try_size(search, cores, true);
        }
    }
}

// Right-sizers see a minute at a time. A shorter recording gets the finest metric in common use.
static void try_usage_rule(const struct search *search, const struct instance_set *instances)
{
    struct forecast *forecast = search->forecast;
    int64_t step =
        instances_busiest(instances)->activity->length >= 300 * SECOND ? 60 * SECOND : 10 * SECOND;
    double parts = forecast->options.limit_kind == LIMIT_CPUSET ? 1 : 100;
    double usage = usage_percentile(instances, step, 0.95);
    const struct range_facts *range = forecast->options.range;
    if (range != NULL && !range->is_whole) {
        step = 60 * SECOND;
        usage = range->usage.p95_cores / range->lift;
    }
    double cores = ceil(usage * search->traffic * parts) / parts;
    forecast->usage_rule.step_seconds = (double)step / SECOND;
    evaluate(search, CLAMP(cores, 1 / parts, FORECAST_MOST_CORES), &forecast->usage_rule.candidate);
}

struct goal_check *sizes_try(struct forecast *forecast, const struct instance_set *instances,
                             struct ensemble *ensemble, const struct progress *progress)
{
    size_t asked = forecast->options.cores.count;
    double traffic = instances_traffic(instances, &forecast->options);
    struct search search = {
        .forecast = forecast,
        .ensemble = ensemble,
        .progress = progress,
        .expected = asked > 0 ? asked + 1 : LADDER_STEPS + MOST_HALVINGS / 2 + 1,
        .traffic = traffic,
        .demand = forecast->recorded.mean_cores * traffic,
    };
    ARRAY_EACH (cores, forecast->options.cores) {
        try_size(&search, *cores, false);
    }
    if (asked == 0) {
        search_sizes(&search);
    }
    try_usage_rule(&search, instances);
    return search.checks.items;
}
