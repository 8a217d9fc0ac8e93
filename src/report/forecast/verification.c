#include "report/forecast/verification.h"

#include "report/document.h"
#include "report/forecast/latency_json.h"
#include "report/forecast/names.h"
#include "report/text/figures.h"
#include "report/text/screen.h"

static const struct {
    const char *key;
    const char *remark;
} outcomes[] = {
    [OUTCOME_AS_FORECAST] = {"as_forecast", "holds"},
    [OUTCOME_TOO_CAUTIOUS] = {"too_cautious", "faster"},
    [OUTCOME_TOO_HOPEFUL] = {"too_hopeful", "SLOWER"},
    [OUTCOME_TOO_FEW] = {"too_few_requests", "too few"},
};

static char *headline_make(const struct verification *verification)
{
    const struct claim *claim = verification->claim;
    return memory_format("The forecast %s for a %s of %s%s",
                         verification->holds ? "holds" : "doesn't hold",
                         limit_kind_name(claim->limit_kind), figure_cores(claim->cores).text,
                         verification->limit_known ? "" : ", if that limit was in force");
}

static char *finding_make(const struct verification *verification)
{
    const struct claim *claim = verification->claim;
    size_t hopeful = verification_count(verification, OUTCOME_TOO_HOPEFUL);
    size_t cautious = verification_count(verification, OUTCOME_TOO_CAUTIOUS);
    size_t judged =
        verification->endpoints.count - verification_count(verification, OUTCOME_TOO_FEW);
    const char *plural = figure_plural(judged);
    const char *goals = claim->meets_goals ? "" : " As forecast, this size misses the goals.";
    if (verification->unforeseen) {
        return memory_format("It was too hopeful: the service was overloaded. Give it more cores.");
    }
    if (hopeful > 0) {
        return memory_format("It was too hopeful for %zu of %zu endpoint%s. Don't rely on it at "
                             "this size.",
                             hopeful, judged, plural);
    }
    if (claim->overloaded) {
        return memory_format("It says that this size is overloaded, %s.",
                             verification->overloaded
                                 ? "and it was: give it more cores"
                                 : "though this run left some CPU time unused");
    }
    if (cautious > 0) {
        return memory_format("It was too cautious for %zu of %zu endpoint%s, and too hopeful for "
                             "none.%s",
                             cautious, judged, plural, goals);
    }
    return memory_format("No endpoint was slower than it allows.%s", goals);
}

static char *reason_make(const struct verification *verification)
{
    char *finding = finding_make(verification);
    if (verification->limit_known || !verification->holds) {
        return finding;
    }
    char *reason = memory_format("%s But corecast can't see the limit in this recording: if the "
                                 "service had more cores, this proves nothing.",
                                 finding);
    free(finding);
    return reason;
}

static json_t *endpoint_json(const struct endpoint_check *check)
{
    json_t *object = json_object();
    document_set(object, "name", json_text(check->name));
    document_set(object, "requests", json_integer(check->requests));
    document_set(object, "outcome", json_text(outcomes[check->outcome].key));
    document_set(object, "statistic", json_text(statistic_name(check->statistic)));
    document_set(object, "allowed_ms", document_number(check->allowed_ms));
    document_set(object, "forecast", latency_json(&check->forecast));
    document_set(object, "measured", latency_json(&check->measured));
    return object;
}

// One side of the comparison, over all endpoints.
struct side {
    const struct latency *latency;
    enum latency_source source;
    double rate;
    double mean_cores;
    bool throttling_known;
    double throttled_share;
    bool overloaded;
};

static struct side forecast_side(const struct verification *verification)
{
    const struct claim *claim = verification->claim;
    return (struct side){
        .latency = &claim->latency,
        .source = claim->source,
        .rate = claim->rate,
        .mean_cores = claim->mean_cores,
        .throttling_known = claim->limit_kind == LIMIT_QUOTA,
        .throttled_share = claim->throttled_share,
        .overloaded = claim->overloaded,
    };
}

static struct side measured_side(const struct verification *verification)
{
    const struct forecast *measurement = verification->measurement;
    return (struct side){
        .latency = &measurement->baseline.latency,
        .source = measurement->evidence.latency,
        .rate = verification->rate,
        .mean_cores = measurement->recorded.mean_cores,
        .throttling_known = verification->throttling_known,
        .throttled_share = measurement->baseline.throttled_share,
        .overloaded = verification->overloaded,
    };
}

static json_t *side_json(struct side side)
{
    json_t *object = json_object();
    document_set(object, "latency", latency_json(side.latency));
    document_set(object, "latency_source", json_text(latency_source_name(side.source)));
    document_set(object, "requests_per_second", document_number(side.rate));
    document_set(object, "mean_cores", document_number(side.mean_cores));
    document_set(object, "throttled_share",
                 document_number_if(side.throttling_known, side.throttled_share));
    document_set(object, "overloaded", json_boolean(side.overloaded));
    return object;
}

void report_verification_json(FILE *out, const struct verification *verification)
{
    const struct claim *claim = verification->claim;
    json_t *endpoints = json_array();
    ARRAY_EACH (check, verification->endpoints) {
        json_array_append_new(endpoints, endpoint_json(check));
    }
    json_t *document = document_new(&verification->warnings);
    document_set(document, "holds", json_boolean(verification->holds));
    document_set(document, "reason", document_take_text(reason_make(verification)));
    document_set(document, "cores", document_number(claim->cores));
    document_set(document, "limit_kind", json_text(limit_kind_name(claim->limit_kind)));
    document_set(document, "limit_known", json_boolean(verification->limit_known));
    document_set(document, "seconds", document_number(verification->measurement->recorded.seconds));
    document_set(document, "forecast", side_json(forecast_side(verification)));
    document_set(document, "measured", side_json(measured_side(verification)));
    document_set(document, "endpoints", endpoints);
    document_write(out, document);
}

static struct table checks_table(const struct verification *verification)
{
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Endpoint", "requests", "at", "forecast", "90% interval",
                  "measured", "");
    ARRAY_EACH (check, verification->endpoints) {
        enum statistic statistic = check->statistic;
        const struct latency *forecast = &check->forecast;
        TABLE_ADD_ROW(&table, check->outcome == OUTCOME_TOO_HOPEFUL ? ROW_STRONG : ROW_PLAIN,
                      check->name, figure_count(check->requests).text, statistic_name(statistic),
                      figure_milliseconds(forecast->value[statistic]).text,
                      figure_range(forecast->low[statistic], forecast->high[statistic]).text,
                      figure_milliseconds(check->measured.value[statistic]).text,
                      outcomes[check->outcome].remark);
    }
    return table;
}

static void side_add(struct table *table, const char *label, struct side side)
{
    TABLE_ADD_ROW(table, ROW_PLAIN, label, figure_number(side.rate).text,
                  figure_number(side.mean_cores).text,
                  side.throttling_known ? figure_share(side.throttled_share).text : "-");
    for (int statistic = STATISTIC_P50; statistic < STATISTIC_COUNT; statistic++) {
        double value = side.latency->value[statistic];
        table_add_cell(table, "%s", side.latency->known ? figure_milliseconds(value).text : "-");
    }
    table_add_cell(table, "%s", side.overloaded ? "overloaded" : "");
}

static struct table sides_table(const struct verification *verification)
{
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "In all", "requests/s", "cores", "throttled", "p50", "p95",
                  "p99", "");
    side_add(&table, "forecast", forecast_side(verification));
    side_add(&table, "measured", measured_side(verification));
    return table;
}

void report_verification_terminal(FILE *out, const struct verification *verification,
                                  const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, PROSE_COLUMNS);
    char *headline = headline_make(verification);
    char *reason = reason_make(verification);
    screen_paragraph(&screen, INK_BOLD, 0, 2, headline);
    screen_paragraph(&screen, INK_PLAIN, 0, 3, reason);
    free(reason);
    free(headline);
    screen_take_table(&screen, checks_table(verification));
    screen_take_table(&screen, sides_table(verification));
}
