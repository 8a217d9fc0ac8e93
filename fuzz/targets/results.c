// What one run saves for another: a forecast, a machine's roofs, a kernel's versions, and the
// counts that valgrind writes.
#include <math.h>

#include "pieces.h"
#include "probe/machine/machine.h"
#include "probe/measure/costs.h"
#include "promises.h"
#include "report/forecast/claim_json.h"
#include "report/tuning/machine.h"
#include "report/tuning/tuning.h"
#include "targets.h"

static void read_forecast(const char *path, double cores)
{
    struct claim claim;
    struct error error = {0};
    if (require_explained(claim_read(path, cores, &claim, &error), &error)) {
        REQUIRE(claim.cores >= FORECAST_LEAST_CORES && claim.endpoints.count > 0);
        ARRAY_EACH (endpoint, claim.endpoints) {
            REQUIRE(endpoint->requests >= 1 && endpoint->latency.known);
        }
    }
    claim_free(&claim);
}

static void read_machine(const char *path)
{
    struct machine machine;
    note_list warnings = {0};
    struct error error = {0};
    if (require_explained(machine_load(path, &machine, &warnings, &error), &error)) {
        struct memory_stream stream;
        report_machine_terminal(memory_stream_open(&stream), &machine, &(struct terminal){0});
        free(memory_stream_close(&stream));
        json_t *document = report_machine_document(&machine, &warnings);
        REQUIRE(json_array_size(json_object_get(document, "levels")) == machine.level_count);
        json_decref(document);
    }
    notes_free(&warnings);
}

static void read_versions(const char *path)
{
    version_list versions = {0};
    struct error error = {0};
    require_explained(report_read_versions(path, &versions, &error), &error);
    ARRAY_EACH (version, versions) {
        REQUIRE(version->seconds > 0 && isfinite(version->flops));
    }
    ARRAY_FREE(versions);
}

void fuzz_saved_result(struct text input)
{
    struct piece_file file = piece_file_open(input);
    read_forecast(file.path, 0);
    read_forecast(file.path, 1);
    read_machine(file.path);
    read_versions(file.path);
    close(file.descriptor);
}

void fuzz_valgrind(struct text input)
{
    struct piece_file file = piece_file_open(input);
    struct intern_table names = {0};
    cost_list rows = {0};
    struct error error = {0};
    require_explained(costs_read(file.path, &names, &rows, &error), &error);
    ARRAY_EACH (row, rows) {
        REQUIRE(MAXIMUM(MAXIMUM(row->object, row->file), row->function) < names.entries.count);
        REQUIRE(row->callee == NO_ID || row->callee < names.entries.count);
    }
    ARRAY_FREE(rows);
    intern_free(&names);
    close(file.descriptor);
}
