// app.config, runtimeconfig.json, scripts with variables and java or node commands, and topologies.
#include "host/layout_xml.h"
#include "promises.h"
#include "runtime/rules.h"
#include "targets.h"

static void resolve(const struct runtime_process *process, const setting_list *settings)
{
    struct runtime_outcome outcome;
    struct error error = {0};
    if (require_explained(runtime_resolve(process, settings, &outcome, &error), &error)) {
        REQUIRE(outcome.processors > 0 && outcome.heaps >= 0 && outcome.gc_threads >= 0 &&
                outcome.background_threads >= 0 && outcome.worker_threads >= 0);
    }
    runtime_outcome_free(&outcome);
}

// Under today's rules, and on a smaller share of a larger machine under those of old versions.
static void resolve_all(const setting_list *settings)
{
    static const struct runtime_version old[RUNTIME_KIND_COUNT] = {
        [RUNTIME_DOTNET] = {4, 8, 0}, [RUNTIME_JVM] = {8, 0, 0}, [RUNTIME_GO] = {1, 20, 0}};
    bool is_named[RUNTIME_KIND_COUNT] = {0};
    ARRAY_EACH (setting, *settings) {
        is_named[setting_runtime(setting)] = true;
        free(setting_format(setting));
    }
    for (enum runtime_kind kind = RUNTIME_DOTNET; kind < RUNTIME_KIND_COUNT; kind++) {
        if (is_named[kind]) {
            struct runtime_process process = runtime_process_on(kind, 8);
            resolve(&process, settings);
            process = runtime_process_on(kind, 96);
            process.version = old[kind];
            process.os = kind == RUNTIME_DOTNET ? RUNTIME_WINDOWS : RUNTIME_LINUX;
            process.quota = 1.5;
            process.memory_bytes = (uint64_t)1 << 30;
            resolve(&process, settings);
        }
    }
}

void fuzz_runtime_config(struct text input)
{
    setting_list settings = {0};
    note_list warnings = {0};
    struct error error = {0};
    if (require_explained(settings_read(&settings, input, "file", &warnings, &error), &error)) {
        resolve_all(&settings);
    }
    REQUIRE(settings_limit_line(input) >= 0);
    notes_free(&warnings);
    settings_free(&settings);
}

// hwloc is given what comes out, and trusts it.
void fuzz_topology(struct text input)
{
    struct error error = {0};
    char *clean = layout_xml_clean(input, "file", CPUS_LIMIT, &error);
    require_explained(clean != NULL, &error);
    free(clean);
}
