#include "forecast/advice/advice.h"

#include <math.h>

#include "forecast/advice/doubts.h"
#include "forecast/advice/sizes.h"
#include "forecast/recorded/usage.h"

#define WORTH_CUTTING 0.85    // of today's size
#define HEAVILY_THROTTLED 0.2 // of periods

static void draw_goal_lines(struct forecast *forecast)
{
    for (size_t endpoint = 0; endpoint < forecast->recorded.endpoints.count; endpoint++) {
        const struct latency *today = &forecast->baseline.endpoints[endpoint].latency;
        ARRAY_EACH (goal, forecast->options.goals) {
            if (goal_covers(goal, forecast->recorded.endpoints.items[endpoint].name)) {
                double line = goal->relative ? today->value[goal->statistic] * (1 + goal->bound)
                                             : goal->bound;
                ARRAY_PUSH(forecast->advice.goal_lines, (struct goal_line){goal, endpoint, line});
            }
        }
    }
}

static char *explain_refusal(const struct forecast *forecast, const struct goal_check *checks)
{
    if (forecast->recorded.endpoints.count == 0 && forecast->options.range != NULL) {
        return memory_format(
            "No spans were found beside its timelines, so there is no latency to hold to a goal. "
            "Send the service's OTLP spans to /v1/traces, with its name as service.name.");
    }
    if (forecast->recorded.endpoints.count == 0) {
        return memory_format("Without spans there is no latency to hold to a goal. Export the "
                             "service's OTLP spans while you record, and give them with --spans.");
    }
    const struct candidate *largest = sizes_neighbour(forecast, INFINITY, false);
    bool searched = forecast->options.cores.count == 0;
    const char *remedy = searched
                             ? "More cores alone won't do: loosen the goal, add replicas or "
                               "threads (see --restart), or make the endpoint cheaper."
                             : "Try larger sizes, or leave out --cores to search for the smallest.";
    if (largest->overloaded || largest->slows_callers) {
        return memory_format(
            "No size meets the goals: even at %g cores the service can't keep up. %s",
            largest->cores, remedy);
    }
    const struct goal_check *check = &checks[largest - forecast->candidates.items];
    bool relative = check->goal->relative;
    return memory_format("No size meets the goals: even at %g cores, the %s of %s may %s %.*f%s, "
                         "against the goal %s. %s",
                         largest->cores, statistic_name(check->goal->statistic),
                         forecast->recorded.endpoints.items[check->endpoint].name,
                         relative ? "grow by" : "reach", relative ? 0 : 1,
                         relative ? 100 * check->cautious : check->cautious, relative ? "%" : " ms",
                         check->goal->text, remedy);
}

static bool has_absolute_goal(const struct forecast *forecast)
{
    bool absolute = false;
    ARRAY_EACH (goal, forecast->options.goals) {
        absolute |= !goal->relative;
    }
    return absolute;
}

// About today's traffic, whatever else was asked. A goal relative to today can't show that today is
// too tight, but throttling can.
static enum provisioning judge_today(const struct forecast *forecast, double traffic)
{
    const struct candidate *today = &forecast->baseline;
    if (today->overloaded ||
        (today->throttled_share >= HEAVILY_THROTTLED && !has_absolute_goal(forecast))) {
        return PROVISIONING_UNDER;
    }
    if (forecast->recorded.endpoints.count == 0) {
        return PROVISIONING_UNKNOWN;
    }
    const struct advice *advice = &forecast->advice;
    if (!today->meets_goals) {
        // A goal that no size meets says nothing of this one.
        bool lacks_cores = today->throttled_share >= HEAVILY_THROTTLED;
        ARRAY_EACH (candidate, forecast->candidates) {
            lacks_cores |= candidate->meets_goals && candidate->cores > today->cores;
        }
        return lacks_cores ? PROVISIONING_UNDER : PROVISIONING_UNKNOWN;
    }
    if (advice->given && traffic >= 1 && advice->limit_cores <= WORTH_CUTTING * today->cores) {
        return PROVISIONING_OVER;
    }
    // It is well sized only if a cut worth making was tried, and failed.
    bool cut_failed = forecast->options.cores.count == 0;
    ARRAY_EACH (candidate, forecast->candidates) {
        cut_failed |= !candidate->meets_goals && candidate->cores >= today->cores / 2;
    }
    return traffic == 1 && cut_failed ? PROVISIONING_WELL : PROVISIONING_UNKNOWN;
}

static bool is_part_of_range(const struct forecast *forecast)
{
    return forecast->options.range != NULL && !forecast->options.range->is_whole;
}

// The request and the saving that go with each size.
static void cost_sizes(struct forecast *forecast, const struct instance_set *instances,
                       double traffic)
{
    const struct range_facts *range = forecast->options.range;
    double busy = MAXIMUM(usage_percentile(instances, SECOND, 0.95), forecast->recorded.mean_cores);
    if (is_part_of_range(forecast)) {
        // Only the windows show single seconds, and only the sums show the whole range.
        busy *= range->usage.p95_cores / (MAXIMUM(range->replayed_cores, 1e-6) * range->lift);
    }
    double request = sizes_round_up(busy * traffic, LIMIT_QUOTA);
    ARRAY_EACH (size, forecast->candidates) {
        size->request_cores =
            size->limit_kind == LIMIT_CPUSET ? size->cores : MINIMUM(request, size->cores);
        size->saved_cores = forecast->recorded.cores * instances->replicas -
                            size->cores * forecast->options.replicas;
        if (range != NULL) {
            size->saved_cores *= range->usage.mean_replicas / instances->replicas;
        }
    }
}

static const char *request_rule(const struct forecast *forecast)
{
    if (forecast->options.limit_kind == LIMIT_CPUSET) {
        return "The request equals the limit, as a cpuset needs.";
    }
    return is_part_of_range(forecast)
               ? "The request is the 95th percentile of the whole range's minutes, raised for "
                 "bursts of 1 s, and at most the limit."
               : "The request is the 95th percentile of usage over 1 s, and at most the limit.";
}

// An autoscaler's target is a share of the request, so a new request moves the point where it acts.
static void keep_scaling_point(struct forecast *forecast)
{
    struct advice *advice = &forecast->advice;
    const struct forecast_options *options = &forecast->options;
    advice->request_today =
        options->request_cores > 0 ? options->request_cores : forecast->recorded.cores;
    advice->autoscaler_factor = advice->request_today / advice->request_cores;
    advice->autoscaler_target = options->autoscaler_target * advice->autoscaler_factor;
    advice->autoscaler_unreachable =
        options->autoscaler_target * advice->request_today >= advice->limit_cores;
}

void advice_give(struct forecast *forecast, const struct instance_set *instances,
                 const struct goal_check *checks)
{
    struct advice *advice = &forecast->advice;
    double traffic = instances_traffic(instances, &forecast->options);
    draw_goal_lines(forecast);
    advice->reason = doubts_find(forecast, instances);
    advice->is_doubted = advice->reason != NULL;
    if (advice->is_doubted) {
        notes_add(&forecast->warnings, "%s", advice->reason);
        return;
    }
    cost_sizes(forecast, instances, traffic);
    const struct candidate *chosen = sizes_smallest_safe(forecast);
    advice->given = chosen != NULL;
    if (chosen == NULL) {
        advice->reason = explain_refusal(forecast, checks);
    } else {
        const struct candidate *smaller = sizes_neighbour(forecast, chosen->cores, false);
        advice->candidate = (size_t)(chosen - forecast->candidates.items);
        advice->limit_cores = chosen->cores;
        advice->binding = checks[(smaller != NULL ? smaller : chosen) - forecast->candidates.items];
        advice->saved_cores = chosen->saved_cores;
        advice->saved_per_month = advice->saved_cores * forecast->options.price * HOURS_PER_MONTH;
        advice->request_cores = chosen->request_cores;
        advice->request_rule = memory_format("%s", request_rule(forecast));
        keep_scaling_point(forecast);
    }
    advice->provisioning =
        judge_today(forecast, traffic / instances_traffic_today(&forecast->options));
}

void advice_free(struct advice *advice)
{
    free(advice->reason);
    free(advice->request_rule);
    ARRAY_FREE(advice->goal_lines);
}
