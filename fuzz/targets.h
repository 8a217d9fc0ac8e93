// The table of what is fuzzed. A target takes any bytes, and aborts where a promise is broken.
#pragma once

#include "base/text.h"

struct format;

struct target {
    const char *name;
    void (*run)(struct text input);
    const struct format *format; // in place of `run`: the input is a file of this format
    bool is_sealed;              // its .corecast segments are written as seal.h says
};

extern const struct target TARGETS[];
extern const size_t TARGET_COUNT;

// These give NULL where there is none.
const struct target *target_named(struct text name);
const struct target *target_of_format(const struct format *format);

void target_run(const struct target *target, struct text input);

// Each is in the file of its group, under targets/.
void fuzz_format(const struct format *format, struct text input);
void fuzz_detection(struct text input);
void fuzz_protobuf(struct text input);
void fuzz_unpacker(struct text input);
void fuzz_selector(struct text input);
void fuzz_goal(struct text input);
void fuzz_time(struct text input);
void fuzz_unit(struct text input);
void fuzz_rust_symbol(struct text input);
void fuzz_runtime_config(struct text input);
void fuzz_topology(struct text input);
void fuzz_saved_result(struct text input);
void fuzz_valgrind(struct text input);
void fuzz_binary(struct text input);
void fuzz_process(struct text input);
void fuzz_bundle(struct text input);
void fuzz_ingest(struct text input);
void fuzz_grafana(struct text input);
void fuzz_api(struct text input);
void fuzz_store_request(struct text input);
void fuzz_store_answer(struct text input);
void fuzz_clickhouse_answer(struct text input);
void fuzz_catalog(struct text input);
