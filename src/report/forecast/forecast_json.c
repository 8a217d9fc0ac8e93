#include "report/forecast/forecast.h"

#include "report/forecast/changes.h"
#include "report/forecast/latency_json.h"
#include "report/forecast/names.h"
#include "report/forecast/range.h"
#include "report/forecast/wording.h"
#include "report/runtime/json.h"

static json_t *histogram_json(const histogram *seconds)
{
    double total = 0;
    ARRAY_EACH (row, *seconds) {
        total += *row;
    }
    json_t *rows = json_array();
    for (size_t cores = 0; cores < seconds->count; cores++) {
        json_t *row = json_object();
        document_set(row, "cores", json_integer(cores));
        document_set(row, "seconds", document_number(seconds->items[cores]));
        document_set(row, "share", document_number(total > 0 ? seconds->items[cores] / total : 0));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *recorded_endpoints_json(const struct recorded *recorded)
{
    json_t *list = json_array();
    ARRAY_EACH (endpoint, recorded->endpoints) {
        json_t *object = json_object();
        document_set(object, "name", json_text(endpoint->name));
        document_set(object, "requests", json_integer(endpoint->requests));
        document_set(object, "cpu_ms", document_number(endpoint->cpu_ms));
        document_set(object, "concurrency", histogram_json(&endpoint->concurrency));
        document_set(object, "latency", latency_json(&endpoint->latency));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *windows_json(const struct recorded *recorded)
{
    json_t *list = json_array();
    ARRAY_EACH (window, recorded->windows) {
        json_t *object = json_object();
        document_set(object, "instance", json_integer(window->instance));
        document_set(object, "start_seconds", document_number(window->start_seconds));
        document_set(object, "concurrency", histogram_json(&window->concurrency));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *usage_json(const struct recorded *recorded)
{
    json_t *list = json_array();
    for (size_t index = 0; index < COUNT_OF(recorded->usage); index++) {
        const struct usage_series *series = &recorded->usage[index];
        json_t *values = json_array();
        ARRAY_EACH (cores, series->cores) {
            json_array_append_new(values, document_number(*cores));
        }
        json_t *object = json_object();
        document_set(object, "resolution_seconds", document_number(series->resolution_seconds));
        document_set(object, "step_seconds", document_number(series->step_seconds));
        document_set(object, "peak_cores", document_number(series->peak));
        document_set(object, "cores", values);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *bursts_json(const struct recorded *recorded)
{
    json_t *stacks = json_array();
    ARRAY_EACH (stack, recorded->burst_stacks) {
        json_t *functions = json_array();
        ARRAY_EACH (function, stack->functions) {
            json_array_append_new(functions, json_text(*function));
        }
        json_t *object = json_object();
        document_set(object, "functions", functions);
        document_set(object, "burst_share", document_number(stack->burst_share));
        document_set(object, "calm_share", document_number(stack->calm_share));
        json_array_append_new(stacks, object);
    }
    json_t *bursts = json_object();
    document_set(bursts, "above_cores", document_number(recorded->burst_cores));
    document_set(bursts, "stacks", stacks);
    return bursts;
}

static json_t *charted_json(const struct recorded *recorded, const struct range_facts *range)
{
    json_t *stretches = json_array();
    ARRAY_EACH (stretch, recorded->charted) {
        json_t *object = json_object();
        document_set(object, "offset_seconds", document_number(stretch->offset_seconds));
        document_set(object, "from", document_time(stretch->interval.start));
        document_set(object, "to", document_time(stretch->interval.end));
        json_array_append_new(stretches, object);
    }
    const char *select =
        range != NULL ? range->windows.items[recorded->charted_window].select : NULL;
    json_t *object = json_object();
    document_set(object, "instance", json_integer(recorded->charted_instance));
    document_set(object, "select", json_text(select));
    document_set(object, "stretches", stretches);
    return object;
}

static json_t *runtime_json(const struct recorded_runtime *runtime)
{
    if (runtime->kind == RUNTIME_UNKNOWN) {
        return json_null();
    }
    json_t *object = json_object();
    document_set(object, "name", json_text(runtime_name(runtime->kind)));
    document_set(object, "collector", collector_json(runtime->collector));
    document_set(object, "collector_is_guessed", json_boolean(runtime->is_assumed));
    return object;
}

static json_t *recorded_json(const struct recorded *recorded, const struct range_facts *range)
{
    json_t *object = json_object();
    document_set(object, "service", json_text(recorded->service));
    document_set(object, "covers",
                 json_text(range != NULL && !range->is_whole ? "windows" : "all"));
    document_set(object, "instances", json_integer(recorded->instances));
    document_set(object, "replicas", json_integer(recorded->replicas));
    document_set(object, "start",
                 recorded->wall_clock ? document_time(recorded->start) : json_null());
    document_set(object, "seconds", document_number(recorded->seconds));
    document_set(object, "cpus", json_integer(recorded->cpus));
    document_set(object, "cpus_are_guessed", json_boolean(recorded->cpus_are_guessed));
    document_set(object, "limited", json_boolean(recorded->limited));
    document_set(object, "cores", document_number(recorded->cores));
    document_set(object, "runtime", runtime_json(&recorded->runtime));
    document_set(object, "mean_cores", document_number(recorded->mean_cores));
    document_set(object, "requests", json_integer(recorded->requests));
    document_set(object, "concurrency", histogram_json(&recorded->concurrency));
    document_set(object, "latency", latency_json(&recorded->latency));
    document_set(object, "endpoints", recorded_endpoints_json(recorded));
    document_set(object, "windows", windows_json(recorded));
    document_set(object, "bursts", bursts_json(recorded));
    document_set(object, "usage", usage_json(recorded));
    document_set(object, "usage_source",
                 recorded->wall_clock ? charted_json(recorded, range) : json_null());
    return object;
}

static json_t *evidence_json(const struct evidence *evidence)
{
    json_t *object = json_object();
    document_set(object, "cpu", json_text(evidence->scheduler ? "scheduler" : "samples"));
    document_set(object, "attribution", json_text(attribution_name(evidence->attribution)));
    document_set(object, "latency", json_text(latency_source_name(evidence->latency)));
    document_set(object, "coverage", document_number(evidence->coverage));
    document_set(object, "measured", document_notes(&evidence->measured));
    document_set(object, "inferred", document_notes(&evidence->inferred));
    document_set(object, "assumed", document_notes(&evidence->assumptions));
    return object;
}

static json_t *fit_json(const struct fit *fit)
{
    if (!fit->known) {
        return json_null();
    }
    json_t *object = json_object();
    document_set(object, "error", document_number(fit->error));
    document_set(object, "poor", json_boolean(fit->poor));
    document_set(object, "latency", latency_json(&fit->replayed));
    return object;
}

static json_t *cliff_json(const struct recorded *recorded, const struct runtime_choice *choice)
{
    if (!choice->is_cliff) {
        return json_null();
    }
    json_t *object = json_object();
    document_set(object, "from", collector_json(recorded->runtime.collector));
    document_set(object, "to", collector_json(choice->collector));
    document_set(object, "avoided_by", json_text(choice->avoided_by));
    return object;
}

static json_t *choice_json(const struct recorded *recorded, const struct runtime_choice *choice)
{
    if (choice->processors == 0) {
        return json_null();
    }
    json_t *object = json_object();
    document_set(object, "processors", json_integer(choice->processors));
    document_set(object, "collector", collector_json(choice->collector));
    document_set(object, "gc_threads", json_integer(choice->gc_threads));
    document_set(object, "background_gc_threads", json_integer(choice->background_threads));
    document_set(object, "cliff", cliff_json(recorded, choice));
    document_set(object, "settings", settings_json(&choice->settings));
    return object;
}

static json_t *candidate_json(const struct recorded *recorded, const struct candidate *candidate)
{
    json_t *endpoints = json_array();
    size_t count = candidate->endpoints != NULL ? recorded->endpoints.count : 0;
    for (size_t index = 0; index < count; index++) {
        const struct candidate_endpoint *endpoint = &candidate->endpoints[index];
        json_t *object = json_object();
        document_set(object, "name", json_text(recorded->endpoints.items[index].name));
        document_set(object, "meets_goals",
                     endpoint->check.known ? json_boolean(endpoint->meets_goals) : json_null());
        document_set(object, "impacted_share", document_number(endpoint->impacted_share));
        document_set(object, "latency", latency_json(&endpoint->latency));
        json_array_append_new(endpoints, object);
    }
    json_t *object = json_object();
    document_set(object, "cores", document_number(candidate->cores));
    document_set(object, "limit_kind", json_text(limit_kind_name(candidate->limit_kind)));
    document_set(object, "overloaded", json_boolean(candidate->overloaded));
    document_set(object, "slows_callers", json_boolean(candidate->slows_callers));
    document_set(object, "meets_goals", json_boolean(candidate->meets_goals));
    document_set(object, "impacted_share", document_number(candidate->impacted_share));
    document_set(object, "throttled_share", document_number(candidate->throttled_share));
    document_set(object, "latency", latency_json(&candidate->latency));
    document_set(object, "runtime", choice_json(recorded, &candidate->runtime));
    document_set(object, "added_delay", latency_json(&candidate->added_delay));
    document_set(object, "endpoints", endpoints);
    return object;
}

static json_t *candidates_json(const struct forecast *forecast)
{
    json_t *list = json_array();
    ARRAY_EACH (candidate, forecast->candidates) {
        json_array_append_new(list, candidate_json(&forecast->recorded, candidate));
    }
    return list;
}

static json_t *usage_rule_json(const struct forecast *forecast)
{
    const struct usage_rule *rule = &forecast->usage_rule;
    if (rule->candidate.cores <= 0) {
        return json_null();
    }
    json_t *object = json_object();
    document_set(object, "step_seconds", document_number(rule->step_seconds));
    document_set(object, "candidate", candidate_json(&forecast->recorded, &rule->candidate));
    return object;
}

// Null when the index names no endpoint, as without spans.
static json_t *endpoint_name_json(const struct recorded *recorded, size_t endpoint)
{
    bool named = endpoint < recorded->endpoints.count;
    return json_text(named ? recorded->endpoints.items[endpoint].name : NULL);
}

static json_t *goals_json(const struct forecast *forecast)
{
    json_t *list = json_array();
    ARRAY_EACH (line, forecast->advice.goal_lines) {
        json_t *object = json_object();
        document_set(object, "goal", json_text(line->goal->text));
        document_set(object, "endpoint", endpoint_name_json(&forecast->recorded, line->endpoint));
        document_set(object, "statistic", json_text(statistic_name(line->goal->statistic)));
        document_set(object, "bound_ms", document_number(line->milliseconds));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *binding_json(const struct forecast *forecast)
{
    const struct goal_check *check = &forecast->advice.binding;
    if (!check->known) {
        return json_null();
    }
    bool relative = check->goal->relative;
    json_t *object = json_object();
    document_set(object, "endpoint", endpoint_name_json(&forecast->recorded, check->endpoint));
    document_set(object, "goal", json_text(check->goal->text));
    document_set(object, "cores", document_number(check->cores));
    document_set(object, "cautious_growth", document_number_if(relative, check->cautious));
    document_set(object, "cautious_ms", document_number_if(!relative, check->cautious));
    return object;
}

static json_t *autoscaler_json(const struct advice *advice)
{
    double target = advice->autoscaler_target;
    json_t *object = json_object();
    document_set(object, "factor", document_number(advice->autoscaler_factor));
    document_set(object, "target", document_number_if(target > 0, target));
    document_set(object, "unreachable", json_boolean(advice->autoscaler_unreachable));
    return object;
}

static json_t *changes_json(const struct forecast *forecast)
{
    struct change changes[CHANGE_COUNT];
    changes_make(changes, forecast, &forecast->candidates.items[forecast->advice.candidate]);
    json_t *platforms = json_object();
    for (size_t index = 0; index < CHANGE_COUNT; index++) {
        json_t *object = json_object();
        bool configures = changes[index].configure[0] != '\0';
        document_set(object, "configure", json_text(configures ? changes[index].configure : NULL));
        document_set(object, "apply", json_text(changes[index].apply));
        document_set(object, "rollback", json_text(changes[index].rollback));
        document_set(object, "unconfigure",
                     json_text(configures ? changes[index].unconfigure : NULL));
        document_set(object, "note", json_text(changes[index].note));
        document_set(platforms, changes[index].key, object);
    }
    return platforms;
}

static json_t *recommendation_json(const struct forecast *forecast)
{
    const struct advice *advice = &forecast->advice;
    if (!advice->given) {
        return json_null();
    }
    bool priced = forecast->options.price > 0;
    json_t *object = json_object();
    document_set(object, "request_cores", document_number(advice->request_cores));
    document_set(object, "limit_cores", document_number(advice->limit_cores));
    document_set(object, "candidate", json_integer(advice->candidate));
    document_set(object, "request_rule", json_text(advice->request_rule));
    document_set(object, "request_today_cores", document_number(advice->request_today));
    document_set(object, "binding", binding_json(forecast));
    document_set(object, "saved_cores", document_number(advice->saved_cores));
    document_set(object, "saved_per_month", document_number_if(priced, advice->saved_per_month));
    document_set(object, "autoscaler", autoscaler_json(advice));
    document_set(object, "runtime_settings",
                 settings_json(&forecast->candidates.items[advice->candidate].runtime.settings));
    document_set(object, "changes", changes_json(forecast));
    return object;
}

static json_t *options_json(const struct forecast_options *options)
{
    json_t *goals = json_array();
    ARRAY_EACH (goal, options->goals) {
        json_array_append_new(goals, json_text(goal->text));
    }
    double target = options->autoscaler_target;
    json_t *object = json_object();
    document_set(object, "goals", goals);
    document_set(object, "limit_kind", json_text(limit_kind_name(options->limit_kind)));
    document_set(object, "window_seconds", document_number((double)options->window / SECOND));
    document_set(object, "aggregate", json_text(aggregate_name(options->aggregate)));
    document_set(object, "traffic", document_number(options->traffic));
    document_set(object, "replicas", json_integer(options->replicas));
    document_set(object, "callers",
                 options->callers > 0 ? json_integer(options->callers) : json_null());
    document_set(object, "restart", json_boolean(options->restart));
    document_set(object, "price", document_number_if(options->price > 0, options->price));
    document_set(object, "autoscaler_target", document_number_if(target > 0, target));
    return object;
}

static json_t *summary_json(const struct forecast *forecast)
{
    struct view view;
    struct wording wording;
    view_init(&view, forecast);
    wording_init(&wording, &view);
    json_t *object = json_object();
    document_set(object, "headline", json_text(wording.headline));
    document_set(object, "verdict", json_text(wording.verdict));
    ARRAY_EACH (fact, wording.facts) {
        document_set(object, fact->key, json_text(fact->text));
    }
    document_set(object, "measured", json_text(wording.measured));
    document_set(object, "estimated", json_text(wording.estimated));
    wording_free(&wording);
    view_free(&view);
    return object;
}

json_t *report_forecast_document(const struct forecast *forecast)
{
    const struct advice *advice = &forecast->advice;
    json_t *document = document_new(&forecast->warnings);
    document_set(document, "summary", summary_json(forecast));
    document_set(document, "recommendation", recommendation_json(forecast));
    document_set(document, "no_recommendation_reason",
                 json_text(advice->given ? NULL : advice->reason));
    document_set(document, "provisioning", json_text(provisioning_name(advice->provisioning)));
    document_set(document, "range", range_json(forecast));
    document_set(document, "options", options_json(&forecast->options));
    document_set(document, "goals", goals_json(forecast));
    document_set(document, "evidence", evidence_json(&forecast->evidence));
    document_set(document, "fit", fit_json(&forecast->fit));
    document_set(document, "baseline", candidate_json(&forecast->recorded, &forecast->baseline));
    document_set(document, "candidates", candidates_json(forecast));
    document_set(document, "usage_rule", usage_rule_json(forecast));
    document_set(document, "recorded", recorded_json(&forecast->recorded, forecast->options.range));
    return document;
}

void report_forecast_json(FILE *out, const struct forecast *forecast)
{
    document_write(out, report_forecast_document(forecast));
}
