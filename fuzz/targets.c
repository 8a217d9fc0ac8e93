#include "targets.h"

#include "formats/formats.h"
#include "pieces.h"
#include "seal.h"

extern const struct format access_log_format;
extern const struct format cpuprofile_format;
extern const struct format jaeger_format;
extern const struct format nettrace_format;
extern const struct format otlp_spans_json_format;
extern const struct format otlp_spans_protobuf_format;
extern const struct format perf_script_format;
extern const struct format perf_untimed_format;
extern const struct format request_csv_format;
extern const struct format zipkin_format;

const struct target TARGETS[] = {
    {"corecast", .format = &corecast_format, .is_sealed = true},
    {"perf-data", .format = &perf_data_format},
    {"perf-script", .format = &perf_script_format},
    {"perf-untimed", .format = &perf_untimed_format},
    {"jfr", .format = &jfr_format},
    {"nettrace", .format = &nettrace_format},
    {"pprof", .format = &pprof_format},
    {"otlp-profiles", .format = &otlp_profiles_protobuf_format},
    {"otlp-profiles-json", .format = &otlp_profiles_json_format},
    {"speedscope", .format = &speedscope_format},
    {"cpuprofile", .format = &cpuprofile_format},
    {"folded", .format = &folded_format},
    {"otlp-spans", .format = &otlp_spans_protobuf_format},
    {"otlp-spans-json", .format = &otlp_spans_json_format},
    {"jaeger", .format = &jaeger_format},
    {"zipkin", .format = &zipkin_format},
    {"access-log", .format = &access_log_format},
    {"request-csv", .format = &request_csv_format},
    {"detection", .run = fuzz_detection},
    {"protobuf", .run = fuzz_protobuf},
    {"unpacker", .run = fuzz_unpacker},
    {"selector", .run = fuzz_selector},
    {"goal", .run = fuzz_goal},
    {"time", .run = fuzz_time},
    {"unit", .run = fuzz_unit},
    {"rust-symbol", .run = fuzz_rust_symbol},
    {"runtime-config", .run = fuzz_runtime_config},
    {"topology", .run = fuzz_topology},
    {"saved-result", .run = fuzz_saved_result},
    {"valgrind", .run = fuzz_valgrind},
    {"binary", .run = fuzz_binary},
    {"process", .run = fuzz_process},
    {"bundle", .run = fuzz_bundle, .is_sealed = true},
    {"ingest", .run = fuzz_ingest, .is_sealed = true},
    {"grafana", .run = fuzz_grafana},
    {"api", .run = fuzz_api},
    {"store-request", .run = fuzz_store_request},
    {"store-answer", .run = fuzz_store_answer, .is_sealed = true},
    {"clickhouse-answer", .run = fuzz_clickhouse_answer},
    {"catalog", .run = fuzz_catalog},
};
const size_t TARGET_COUNT = COUNT_OF(TARGETS);

const struct target *target_named(struct text name)
{
    for (size_t index = 0; index < TARGET_COUNT; index++) {
        if (text_equals(name, TARGETS[index].name)) {
            return &TARGETS[index];
        }
    }
    return NULL;
}

const struct target *target_of_format(const struct format *format)
{
    for (size_t index = 0; format != NULL && index < TARGET_COUNT; index++) {
        if (TARGETS[index].format == format) {
            return &TARGETS[index];
        }
    }
    return NULL;
}

void target_run(const struct target *target, struct text input)
{
    byte_list sealed = {0};
    if (target->is_sealed) {
        sealed = seal_segments(input);
        input = (struct text){sealed.items, sealed.count};
    }
    input = piece_copy(input);
    ARRAY_FREE(sealed);
    if (target->format != NULL) {
        fuzz_format(target->format, input);
    } else {
        target->run(input);
    }
    piece_free(input);
}
