#include "report/forecast/wording.h"

#include <math.h>
#include <string.h>

#include "forecast/restart.h"
#include "report/forecast/range.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

#define NAME_COLUMNS 48
#define MOST_GOALS_NAMED 3

// Adds to the end of `*text`, which may be NULL.
__attribute__((format(printf, 2, 3))) static void text_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *more = memory_format_list(format, arguments);
    va_end(arguments);
    char *joined = memory_format("%s%s", *text != NULL ? *text : "", more);
    free(more);
    free(*text);
    *text = joined;
}

static char *headline_text(const struct view *view, const char *service)
{
    const struct advice *advice = &view->forecast->advice;
    if (!advice->given) {
        return memory_format("No size is advised for %s", service);
    }
    if (view->advised->limit_kind == LIMIT_CPUSET) {
        return memory_format("Give %s a cpuset of %s", service,
                             figure_cores(advice->limit_cores).text);
    }
    return memory_format("Give %s a limit of %s and a request of %s", service,
                         figure_cores(advice->limit_cores).text,
                         figure_size(advice->request_cores).text);
}

static char *verdict_text(const struct view *view)
{
    static const char *const openings[] = {
        [PROVISIONING_UNKNOWN] = "Today",
        [PROVISIONING_UNDER] = "It is under-provisioned. Today",
        [PROVISIONING_WELL] = "It is well-provisioned. Today",
        [PROVISIONING_OVER] = "It is over-provisioned. Today",
    };
    const struct recorded *recorded = &view->forecast->recorded;
    const struct range_facts *range = view->forecast->options.range;
    size_t replicas = range != NULL ? (size_t)recorded->replicas : recorded->instances;
    bool is_guessed = recorded->cpus_are_guessed && !recorded->limited;
    char *text = memory_format("%s %s %s ", openings[view->forecast->advice.provisioning],
                               replicas > 1 ? "each replica" : "it",
                               is_guessed ? "is taken to have" : "has");
    if (is_guessed) {
        text_append(&text, "%s, which is a guess", figure_cores(recorded->cores).text);
    } else if (recorded->limited) {
        text_append(&text, "a limit of %s", figure_cores(recorded->cores).text);
    } else {
        text_append(&text, "%s with no limit", figure_cores(recorded->cores).text);
    }
    text_append(&text, ", and uses %.2f on average.", view_mean_cores(view));
    // The fleet's figure is always from samples, and this one from scheduler events if it can be.
    if (range != NULL &&
        lround(100 * range->usage.mean_cores) != lround(100 * view_mean_cores(view))) {
        text_append(&text, " %s, as in the fleet, it is %.2f.",
                    range->has_scheduler ? "By samples alone" : "Over the whole range",
                    range->usage.mean_cores);
    }
    return text;
}

// The functions from here to the table of facts give NULL when they have nothing to say.

static char *reason_text(const struct view *view)
{
    const struct advice *advice = &view->forecast->advice;
    return !advice->given && advice->reason != NULL ? memory_format("%s", advice->reason) : NULL;
}

static char *scenario_text(const struct view *view)
{
    const struct forecast_options *options = &view->forecast->options;
    char *text = NULL;
    if (options->traffic > 0 && options->traffic != 1) {
        text_append(&text, "Traffic is %g times what was recorded. ", options->traffic);
    }
    if (options->replicas > 0 && options->replicas != view->forecast->recorded.replicas) {
        text_append(&text, "It runs on %d replica%s. ", options->replicas,
                    figure_plural(options->replicas));
    }
    if (options->callers > 0) {
        text_append(&text, "Each replica has %d closed-loop caller%s. ", options->callers,
                    figure_plural(options->callers));
    }
    if (options->restart) {
        text_append(&text, "It is restarted at the new size. ");
    }
    if (text == NULL) {
        return NULL;
    }
    char *trimmed = memory_format("%.*s", (int)strlen(text) - 1, text);
    free(text);
    return trimmed;
}

static char *goals_text(const struct view *view)
{
    const struct forecast_options *options = &view->forecast->options;
    if (!view->has_latency || options->goals.count == 0) {
        return NULL;
    }
    char *text = NULL;
    size_t named = MINIMUM(options->goals.count, MOST_GOALS_NAMED);
    for (size_t index = 0; index < named; index++) {
        const struct goal *goal = &options->goals.items[index];
        char *name = escape_shortened(goal->text, NAME_COLUMNS);
        text_append(&text, "%s%s%s", index > 0 ? "; " : "", name,
                    goal->endpoint_length == 0 ? " on every endpoint" : "");
        free(name);
    }
    if (named < options->goals.count) {
        text_append(&text, "; and %zu more", options->goals.count - named);
    }
    text_append(&text, ", at the cautious end of the forecast.");
    return text;
}

static char *binding_text(const struct view *view)
{
    const struct goal_check *check = &view->forecast->advice.binding;
    const struct recorded *recorded = &view->forecast->recorded;
    if (view->advised == NULL || !check->known || check->endpoint >= recorded->endpoints.count) {
        return NULL;
    }
    const struct goal *goal = check->goal;
    struct short_text (*show)(double) = goal->relative ? figure_growth : figure_milliseconds;
    char *name = escape_shortened(recorded->endpoints.items[check->endpoint].name, NAME_COLUMNS);
    char *text = memory_format("%s: at %s its %s could reach %s, %s the goal of %s.", name,
                               figure_cores(check->cores).text, statistic_name(goal->statistic),
                               show(check->cautious).text,
                               check->cautious > goal->bound ? "past" : "nearest to",
                               show(goal->bound).text);
    free(name);
    return text;
}

static char *request_text(const struct view *view)
{
    const char *rule = view->forecast->advice.request_rule;
    return view->advised != NULL && rule != NULL ? memory_format("%s", rule) : NULL;
}

char *wording_runtime(const struct forecast *forecast, const struct candidate *size)
{
    const struct runtime_choice *choice = &size->runtime;
    enum runtime_kind kind = forecast->recorded.runtime.kind;
    if (choice->settings.count == 0) {
        return NULL;
    }
    char *threads = choice->gc_threads > 1
                        ? memory_format(", and has %s with %d threads",
                                        collector_title(choice->collector), choice->gc_threads)
                        : memory_format("%s", "");
    char *text = memory_format(
        "Started at %s, %s%s sizes itself for %d CPU%s%s. %s", figure_cores(size->cores).text,
        kind == RUNTIME_JVM ? "the " : "", runtime_title(kind), choice->processors,
        figure_plural(choice->processors), threads,
        forecast->options.restart ? "That is what was replayed."
                                  : "That and its settings wait for a restart: see --restart.");
    free(threads);
    return text;
}

static char *runtime_text(const struct view *view)
{
    return view->advised != NULL ? wording_runtime(view->forecast, view->advised) : NULL;
}

static char *cliff_text(const struct view *view)
{
    return view->advised != NULL ? restart_cliff_text(view->forecast, view->advised) : NULL;
}

static char *saving_text(const struct view *view)
{
    const struct advice *advice = &view->forecast->advice;
    double price = view->forecast->options.price;
    if (!advice->given) {
        return NULL;
    }
    if (fabs(advice->saved_cores) < 0.0005) {
        return memory_format("None: the total stays as it is.");
    }
    bool saves = advice->saved_cores > 0;
    char *text = memory_format(saves ? "%s of limit" : "None: it needs %s more",
                               figure_cores(fabs(advice->saved_cores)).text);
    if (view->forecast->options.replicas > 1 || view->forecast->recorded.replicas > 1) {
        text_append(&text, " over all replicas");
    }
    if (price > 0) {
        text_append(&text, ", or %s a month at %g a core-hour.",
                    figure_money(fabs(advice->saved_per_month)).text, price);
    } else {
        text_append(&text, ". --price turns that into money.");
    }
    return text;
}

static char *autoscaler_text(const struct view *view)
{
    const struct advice *advice = &view->forecast->advice;
    if (!advice->given || !(advice->autoscaler_factor > 0)) {
        return NULL;
    }
    if (advice->autoscaler_unreachable) {
        return memory_format("Today's scaling point is at or above the new limit, so it would "
                             "never be reached. Choose a lower target.");
    }
    if (advice->autoscaler_target > 0) {
        return memory_format("Move the CPU target from %.0f%% to %.0f%% to keep today's scaling "
                             "point.",
                             100 * view->forecast->options.autoscaler_target,
                             100 * advice->autoscaler_target);
    }
    return memory_format("Multiply any CPU target by %.3g, if today's request is %s.",
                         advice->autoscaler_factor, figure_cores(advice->request_today).text);
}

static char *usage_rule_text(const struct view *view)
{
    const struct candidate *pick = view->usage_pick;
    if (pick == NULL) {
        return NULL;
    }
    char *text = memory_format("The p95 of %s averages would pick %s",
                               figure_seconds(view->forecast->usage_rule.step_seconds).text,
                               figure_cores(pick->cores).text);
    const struct latency *latency = view_forecast(view, pick, VIEW_OVERALL);
    const char *statistic = statistic_name(view->statistic);
    struct short_text after = figure_milliseconds(latency->value[view->statistic]);
    if (latency->known && view->has_latency) {
        double today = view_measured(view, VIEW_OVERALL)->value[view->statistic];
        text_append(&text, ". As a limit, that takes the %s from %s to %s", statistic,
                    figure_milliseconds(today).text, after.text);
    } else if (latency->known) {
        text_append(&text, ". As a limit, that adds %s of delay at the %s", after.text, statistic);
    }
    text_append(&text, pick->overloaded ? ", and the backlog keeps growing." : ".");
    return text;
}

static char *fit_text(const struct view *view)
{
    const struct fit *fit = &view->forecast->fit;
    if (!fit->known) {
        return NULL;
    }
    return memory_format("Replayed at today's size, latency is %s off what was measured.%s",
                         figure_share(fabs(fit->error)).text,
                         fit->poor ? " That is a poor fit." : "");
}

static char *measured_text(const struct view *view)
{
    const struct recorded *recorded = &view->forecast->recorded;
    const struct evidence *evidence = &view->forecast->evidence;
    char *text = memory_format("%s of %s", figure_seconds(recorded->seconds).text,
                               evidence->scheduler ? "scheduler events" : "CPU samples");
    const struct range_facts *range = view->forecast->options.range;
    if (range != NULL && !range->is_whole) {
        text_append(&text, " in %zu busy window%s only", range->windows.count,
                    figure_plural(range->windows.count));
    } else if (recorded->instances > 1) {
        text_append(&text, " from %zu instances", recorded->instances);
    }
    if (view->has_latency) {
        text_append(&text, ", and %s request%s timed by the %s.",
                    figure_count(recorded->requests).text, figure_plural(recorded->requests),
                    evidence->latency == LATENCY_CALLER ? "caller" : "server");
    } else {
        text_append(&text, ", and no requests.");
    }
    return text;
}

static char *estimated_text(const struct view *view)
{
    if (view->has_latency) {
        return memory_format("Every figure at a new size, by replaying that work under the limit.");
    }
    return memory_format("The delay that each size adds to a thread's burst of work.");
}

static char *coverage_text(const struct view *view)
{
    return range_text(view->forecast);
}

static char *peak_text(const struct view *view)
{
    return range_peak_text(view->forecast);
}

static char *confidence_text(const struct view *view)
{
    return range_confidence_text(view->forecast);
}

void wording_init(struct wording *wording, const struct view *view)
{
    static const struct {
        const char *key;
        const char *label;
        char *(*make)(const struct view *view);
    } facts[] = {
        {"reason", "Why", reason_text},
        {"range", "Range", coverage_text},
        {"peak", "Peak", peak_text},
        {"confidence", "Confidence", confidence_text},
        {"scenario", "Scenario", scenario_text},
        {"goals", "Goal", goals_text},
        {"binding", "Bound by", binding_text},
        {"request", "Request", request_text},
        {"runtime", "Runtime", runtime_text},
        {"cliff", "Cliff", cliff_text},
        {"saving", "Saving", saving_text},
        {"autoscaler", "Autoscaler", autoscaler_text},
        {"usage_rule", "Usage rule", usage_rule_text},
        {"fit", "Fit", fit_text},
    };
    const char *service = view->forecast->recorded.service;
    bool named = service != NULL && service[0] != '\0';
    *wording = (struct wording){
        .service = escape_shortened(named ? service : "the service", NAME_COLUMNS),
        .verdict = verdict_text(view),
        .measured = measured_text(view),
        .estimated = estimated_text(view),
    };
    wording->headline = headline_text(view, wording->service);
    for (size_t index = 0; index < COUNT_OF(facts); index++) {
        char *text = facts[index].make(view);
        if (text != NULL) {
            ARRAY_PUSH(wording->facts, (struct fact){facts[index].key, facts[index].label, text});
        }
    }
}

void wording_free(struct wording *wording)
{
    ARRAY_EACH (fact, wording->facts) {
        free(fact->text);
    }
    ARRAY_FREE(wording->facts);
    free(wording->service);
    free(wording->headline);
    free(wording->verdict);
    free(wording->measured);
    free(wording->estimated);
}

char *wording_outcome(const struct view *view)
{
    const struct candidate *size = view->featured;
    struct short_text cores = figure_cores(size->cores);
    if (view->forecast->advice.is_doubted) {
        return memory_format("The evidence can't judge any size, so don't act on these figures.");
    }
    if (!view->has_latency) {
        double delay = size->added_delay.value[view->statistic];
        return memory_format("At %s, a burst of work waits %s longer at the %s.", cores.text,
                             figure_milliseconds(delay).text, statistic_name(view->statistic));
    }
    if (size->overloaded) {
        return memory_format("At %s it can't keep up: the backlog keeps growing.", cores.text);
    }
    size_t judged = 0;
    size_t missed = 0;
    for (size_t index = 0; index < view->endpoints.count; index++) {
        judged += size->endpoints[index].check.known;
        missed += size->endpoints[index].check.known && !size->endpoints[index].meets_goals;
    }
    if (missed == 0) {
        return memory_format("At %s, every endpoint %s.", cores.text,
                             judged < view->endpoints.count ? "with a goal meets it"
                                                            : "meets the goal");
    }
    return memory_format("At %s, %zu of %zu endpoint%s could miss the goal.", cores.text, missed,
                         view->endpoints.count, figure_plural(view->endpoints.count));
}
