// The messages' fields, numbered as in Pyroscope's querier.proto and types.proto, and in pprof's
// profile.proto. Only those that are read or written here are listed.
#include "server/querier/methods.h"

#include "base/unicode.h"
#include "range/excerpt/snapshots.h"

// clang-format off
#define ONE(number, name, kind) {number, name, kind, false, NULL, NULL}
#define MANY(number, name, kind) {number, name, kind, true, NULL, NULL}
#define CHILD(number, name, fields) {number, name, VALUE_MESSAGE, false, fields, NULL}
#define CHILDREN(number, name, fields) {number, name, VALUE_MESSAGE, true, fields, NULL}
#define CHOICE(number, name, choices) {number, name, VALUE_ENUM, false, NULL, choices}
#define RANGE(number) ONE(number, "start", VALUE_INT64), ONE((number) + 1, "end", VALUE_INT64)
#define SELECTION ONE(1, "profile_typeID", VALUE_STRING), ONE(2, "label_selector", VALUE_STRING)
#define MESSAGE(name, ...) static const struct message_field name[] = {__VA_ARGS__, {0}}
// clang-format on

static const char *const FORMATS[] = {"PROFILE_FORMAT_UNSPECIFIED", "PROFILE_FORMAT_FLAMEGRAPH",
                                      "PROFILE_FORMAT_TREE", NULL};
static const char *const AGGREGATIONS[] = {"TIME_SERIES_AGGREGATION_TYPE_SUM",
                                           "TIME_SERIES_AGGREGATION_TYPE_AVERAGE", NULL};

static const struct message_field NOTHING[] = {{0}};
MESSAGE(LABEL, ONE(1, "name", VALUE_STRING), ONE(2, "value", VALUE_STRING));
MESSAGE(CALLER, ONE(1, "name", VALUE_STRING));
MESSAGE(STACK_SELECTOR, CHILDREN(1, "call_site", CALLER), CHILD(2, "go_pgo", NOTHING));

MESSAGE(TYPES_REQUEST, RANGE(1));
MESSAGE(TYPE, ONE(1, "ID", VALUE_STRING), ONE(2, "name", VALUE_STRING),
        ONE(4, "sample_type", VALUE_STRING), ONE(5, "sample_unit", VALUE_STRING),
        ONE(6, "period_type", VALUE_STRING), ONE(7, "period_unit", VALUE_STRING));
MESSAGE(TYPES_REPLY, CHILDREN(1, "profile_types", TYPE));

MESSAGE(NAMES_REQUEST, MANY(1, "matchers", VALUE_STRING), RANGE(2));
MESSAGE(VALUES_REQUEST, ONE(1, "name", VALUE_STRING), MANY(2, "matchers", VALUE_STRING), RANGE(3));
MESSAGE(NAMES_REPLY, MANY(1, "names", VALUE_STRING));

MESSAGE(SERIES_REQUEST, MANY(1, "matchers", VALUE_STRING), MANY(2, "label_names", VALUE_STRING),
        RANGE(3));
MESSAGE(LABELS, CHILDREN(1, "labels", LABEL));
MESSAGE(SERIES_REPLY, CHILDREN(2, "labels_set", LABELS));

MESSAGE(STATS_REPLY, ONE(1, "data_ingested", VALUE_BOOL),
        ONE(2, "oldest_profile_time", VALUE_INT64), ONE(3, "newest_profile_time", VALUE_INT64));

MESSAGE(CURVES_REQUEST, SELECTION, RANGE(3), MANY(5, "group_by", VALUE_STRING),
        ONE(6, "step", VALUE_DOUBLE), CHOICE(7, "aggregation", AGGREGATIONS),
        CHILD(8, "stack_trace_selector", STACK_SELECTOR), ONE(9, "limit", VALUE_INT64));
MESSAGE(POINT, ONE(1, "value", VALUE_DOUBLE), ONE(2, "timestamp", VALUE_INT64));
MESSAGE(CURVE, CHILDREN(1, "labels", LABEL), CHILDREN(2, "points", POINT));
MESSAGE(CURVES_REPLY, CHILDREN(1, "series", CURVE));

MESSAGE(STACKS_REQUEST, SELECTION, RANGE(3), ONE(5, "max_nodes", VALUE_INT64),
        CHOICE(6, "format", FORMATS), CHILD(7, "stack_trace_selector", STACK_SELECTOR),
        MANY(8, "profile_id_selector", VALUE_STRING), MANY(10, "trace_id_selector", VALUE_STRING),
        MANY(11, "span_selector", VALUE_STRING));
MESSAGE(SPANS_REQUEST, SELECTION, MANY(3, "span_selector", VALUE_STRING), RANGE(4),
        ONE(6, "max_nodes", VALUE_INT64), CHOICE(7, "format", FORMATS));
MESSAGE(DIFF_REQUEST, CHILD(1, "left", STACKS_REQUEST), CHILD(2, "right", STACKS_REQUEST));
MESSAGE(LEVEL, MANY(1, "values", VALUE_INT64));
MESSAGE(GRAPH, MANY(1, "names", VALUE_STRING), CHILDREN(2, "levels", LEVEL),
        ONE(3, "total", VALUE_INT64), ONE(4, "max_self", VALUE_INT64),
        ONE(5, "leftTicks", VALUE_INT64), ONE(6, "rightTicks", VALUE_INT64));
MESSAGE(GRAPH_REPLY, CHILD(1, "flamegraph", GRAPH));

MESSAGE(PPROF_REQUEST, SELECTION, RANGE(3), CHILD(6, "stack_trace_selector", STACK_SELECTOR),
        MANY(7, "profile_id_selector", VALUE_STRING));
MESSAGE(PPROF_TYPE, ONE(1, "type", VALUE_INT64), ONE(2, "unit", VALUE_INT64));
MESSAGE(PPROF_SAMPLE, MANY(1, "location_id", VALUE_UINT64), MANY(2, "value", VALUE_INT64));
MESSAGE(PPROF_MAPPING, ONE(1, "id", VALUE_UINT64), ONE(5, "filename", VALUE_INT64),
        ONE(7, "has_functions", VALUE_BOOL));
MESSAGE(PPROF_LINE, ONE(1, "function_id", VALUE_UINT64), ONE(2, "line", VALUE_INT64));
MESSAGE(PPROF_LOCATION, ONE(1, "id", VALUE_UINT64), ONE(2, "mapping_id", VALUE_UINT64),
        CHILDREN(4, "line", PPROF_LINE));
MESSAGE(PPROF_FUNCTION, ONE(1, "id", VALUE_UINT64), ONE(2, "name", VALUE_INT64),
        ONE(4, "filename", VALUE_INT64));
MESSAGE(PPROF, CHILDREN(1, "sample_type", PPROF_TYPE), CHILDREN(2, "sample", PPROF_SAMPLE),
        CHILDREN(3, "mapping", PPROF_MAPPING), CHILDREN(4, "location", PPROF_LOCATION),
        CHILDREN(5, "function", PPROF_FUNCTION), MANY(6, "string_table", VALUE_STRING),
        ONE(9, "time_nanos", VALUE_INT64), ONE(10, "duration_nanos", VALUE_INT64),
        CHILD(11, "period_type", PPROF_TYPE), ONE(12, "period", VALUE_INT64),
        MANY(13, "comment", VALUE_INT64), ONE(14, "default_sample_type", VALUE_INT64));

static const struct querier_method METHODS[] = {
    {"ProfileTypes", TYPES_REQUEST, TYPES_REPLY, querier_profile_types},
    {"LabelNames", NAMES_REQUEST, NAMES_REPLY, querier_label_names},
    {"LabelValues", VALUES_REQUEST, NAMES_REPLY, querier_label_values},
    {"Series", SERIES_REQUEST, SERIES_REPLY, querier_series},
    {"GetProfileStats", NOTHING, STATS_REPLY, querier_profile_stats},
    {"SelectSeries", CURVES_REQUEST, CURVES_REPLY, querier_select_series},
    {"SelectMergeStacktraces", STACKS_REQUEST, GRAPH_REPLY, querier_flame_graph},
    {"SelectMergeSpanProfile", SPANS_REQUEST, GRAPH_REPLY, querier_flame_graph},
    {"SelectMergeProfile", PPROF_REQUEST, PPROF, querier_pprof},
    {"Diff", DIFF_REQUEST, GRAPH_REPLY, querier_diff},
};

const struct querier_method *querier_find_method(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(METHODS); index++) {
        if (strcmp(METHODS[index].name, name) == 0) {
            return &METHODS[index];
        }
    }
    return NULL;
}

bool querier_refuse_feature(struct querier_call *call, const char *feature, struct error *error)
{
    call->is_unimplemented = true;
    return error_set(error, "Turn it off in the query.", "corecast doesn't serve %s", feature);
}

char *querier_join_warnings(const struct querier_call *call)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    const char *joint = "";
    ARRAY_EACH (warning, call->warnings) {
        // These tell of a method, and would stand in every graph of a heap.
        if (strcmp(*warning, SNAPSHOTS_NOTE) != 0 && strcmp(*warning, HANDOVER_NOTE) != 0) {
            fprintf(out, "%s%s", joint, *warning);
            joint = " ";
        }
    }
    char *joined = memory_stream_close(&stream);
    char *valid = joined[0] != '\0' ? unicode_repair(text_of(joined)) : NULL;
    free(joined);
    return valid;
}

void querier_write_label(struct protobuf_writer *writer, uint32_t field, const char *name,
                         const char *value)
{
    size_t pair = protobuf_open(writer, field);
    protobuf_write_bytes(writer, 1, text_of(name));
    protobuf_write_bytes(writer, 2, text_of(value));
    protobuf_close(writer, pair);
}
