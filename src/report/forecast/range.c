#include "report/forecast/range.h"

#include "report/document.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

#define NAME_COLUMNS 48

const char *confidence_name(enum confidence_level level)
{
    static const char *const names[] = {
        [CONFIDENCE_LOW] = "low", [CONFIDENCE_MEDIUM] = "medium", [CONFIDENCE_HIGH] = "high"};
    return names[level];
}

json_t *confidence_json(const struct confidence *confidence)
{
    if (confidence->level == CONFIDENCE_NONE) {
        return json_null();
    }
    json_t *object = json_object();
    document_set(object, "level", json_text(confidence_name(confidence->level)));
    document_set(object, "reasons", document_notes(&confidence->reasons));
    return object;
}

static json_t *window_json(const struct named_window *window)
{
    json_t *object = json_object();
    document_set(object, "instance", json_text(window->instance));
    document_set(object, "version", json_text(window->version[0] != '\0' ? window->version : NULL));
    document_set(object, "select", json_text(window->select));
    document_set(object, "from", document_time(window->interval.start));
    document_set(object, "to", document_time(window->interval.end));
    document_set(object, "cores", document_number(window->cores));
    return object;
}

static json_t *points_json(const struct range_usage *usage)
{
    json_t *means = json_array();
    json_t *peaks = json_array();
    ARRAY_EACH (point, usage->points) {
        json_array_append_new(means, document_number_if(point->mean >= 0, point->mean));
        json_array_append_new(peaks, document_number_if(point->mean >= 0, point->peak));
    }
    json_t *object = json_object();
    document_set(object, "step_seconds", document_number((double)usage->step / SECOND));
    document_set(object, "mean_cores", means);
    document_set(object, "peak_cores", peaks);
    return object;
}

void range_usage_set(json_t *object, const struct range_usage *usage)
{
    bool known = usage->alive_seconds > 0;
    document_set(object, "instances", known ? json_integer(usage->instances) : json_null());
    document_set(object, "replicas", known ? json_integer(usage->replicas) : json_null());
    document_set(object, "mean_replicas", document_number_if(known, usage->mean_replicas));
    document_set(object, "alive_seconds", document_number(usage->alive_seconds));
    document_set(object, "watched_seconds", document_number(usage->watched_seconds));
    document_set(object, "mean_cores", document_number_if(known, usage->mean_cores));
    document_set(object, "p95_cores", document_number_if(known, usage->p95_cores));
    document_set(object, "peak_cores", document_number_if(known, usage->peak.cores));
    document_set(object, "peak", known ? window_json(&usage->peak) : json_null());
    document_set(object, "usage", known ? points_json(usage) : json_null());
}

json_t *range_json(const struct forecast *forecast)
{
    const struct range_facts *range = forecast->options.range;
    if (range == NULL) {
        return json_null();
    }
    json_t *windows = json_array();
    ARRAY_EACH (window, range->windows) {
        json_t *named = window_json(window);
        document_set(named, "throttled_share", document_number(window->throttled_share));
        json_array_append_new(windows, named);
    }
    struct confidence confidence = confidence_judge(forecast);
    json_t *object = json_object();
    document_set(object, "select", json_text(range->select));
    document_set(object, "from", document_time(range->usage.range.start));
    document_set(object, "to", document_time(range->usage.range.end));
    document_set(object, "confidence", confidence_json(&confidence));
    document_set(object, "windows", windows);
    document_set(object, "replayed_seconds", document_number(range->replayed_seconds));
    document_set(object, "peak_traffic", document_number(range->shortfall));
    document_set(object, "peak_covered", json_boolean(!range->misses_peak));
    document_set(object, "today_estimated", json_boolean(range_estimates_today(range)));
    range_usage_set(object, &range->usage);
    notes_free(&confidence.reasons);
    return object;
}

char *range_text(const struct forecast *forecast)
{
    const struct range_facts *range = forecast->options.range;
    if (range == NULL) {
        return NULL;
    }
    const struct range_usage *usage = &range->usage;
    return memory_format("%s of profiles from %.16s to %.16s UTC, with %s%d replica%s at once.",
                         figure_seconds(usage->watched_seconds).text,
                         figure_time(usage->seen.start).text, figure_time(usage->seen.end).text,
                         usage->mean_replicas < usage->replicas ? "up to " : "", usage->replicas,
                         figure_plural(usage->replicas));
}

char *range_peak_text(const struct forecast *forecast)
{
    const struct range_facts *range = forecast->options.range;
    if (range == NULL) {
        return NULL;
    }
    const struct named_window *peak = &range->usage.peak;
    char *instance = escape_shortened(peak->instance, NAME_COLUMNS);
    const char *outcome = range->misses_peak ? "miss it"
                          : range->lift > 1  ? "are raised to meet it"
                                             : "cover it";
    char *text = memory_format("%.2f cores at %.16s, on %s. The windows %s.", peak->cores,
                               figure_time(peak->interval.start).text, instance, outcome);
    free(instance);
    return text;
}

char *range_confidence_text(const struct forecast *forecast)
{
    if (forecast->options.range == NULL || !forecast->advice.given) {
        return NULL;
    }
    static const char *const words[] = {
        [CONFIDENCE_LOW] = "Low", [CONFIDENCE_MEDIUM] = "Medium", [CONFIDENCE_HIGH] = "High"};
    struct confidence confidence = confidence_judge(forecast);
    struct memory_stream stream;
    fprintf(memory_stream_open(&stream), "%s.", words[confidence.level]);
    ARRAY_EACH (reason, confidence.reasons) {
        fprintf(stream.out, " %s", *reason);
    }
    notes_free(&confidence.reasons);
    return memory_stream_close(&stream);
}

struct table range_windows_table(const struct forecast *forecast, size_t most)
{
    const struct range_facts *range = forecast->options.range;
    struct table table = {0};
    if (range == NULL) {
        return table;
    }
    TABLE_ADD_ROW(&table, ROW_HEADING, "Window of", "from (UTC)", "for", "cores used", "throttled",
                  "version");
    size_t shown = MINIMUM(range->windows.count, most);
    for (size_t index = 0; index < shown; index++) {
        const struct named_window *window = &range->windows.items[index];
        double seconds = (double)(window->interval.end - window->interval.start) / SECOND;
        char *version = escape_shortened(window->version, NAME_COLUMNS / 3);
        table_add_row(&table, ROW_PLAIN);
        table_add_cell(&table, "%s", window->instance);
        table_add_cell(&table, "%s", figure_time(window->interval.start).text);
        table_add_cell(&table, "%s", figure_seconds(seconds).text);
        table_add_cell(&table, "%.2f", window->cores);
        table_add_cell(&table, "%s", figure_share(window->throttled_share).text);
        table_add_cell(&table, "%s", version);
        free(version);
    }
    table.left_out = range->windows.count - shown;
    return table;
}
