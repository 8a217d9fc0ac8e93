#include "forecast/restart.h"

#include "runtime/fit.h"

#define CLIFF_PROCESSORS 2 // with fewer, .NET and the JVM take their collector of one thread

static struct runtime_process process_under(enum runtime_kind kind, const struct limit *limit)
{
    struct runtime_process process = runtime_process_on(kind, MINIMUM(limit->cpus, CPUS_LIMIT));
    process.quota = quota_in_cores(limit->quota);
    return process;
}

static void variable_add(setting_list *settings, const char *name, const char *value)
{
    settings_add(settings, SETTING_VARIABLE, text_of(name), text_of(value));
}

// `asked` is the collector that the service's settings name, or COLLECTOR_NONE.
static struct runtime_choice resolve(const struct runtime_process *process, enum collector asked)
{
    struct runtime_choice choice = {.processors = runtime_process_cpus(process)};
    if (process->kind == RUNTIME_UNKNOWN) {
        return choice;
    }
    setting_list settings = {0};
    const char *flag = process->kind == RUNTIME_JVM ? runtime_fit_keeping(asked) : NULL;
    if (asked == COLLECTOR_SERVER) {
        variable_add(&settings, "DOTNET_gcServer", "1");
    } else if (flag != NULL) {
        settings_add(&settings, SETTING_ARGUMENT, text_of(flag), text_of(""));
    }
    struct runtime_outcome outcome;
    struct error error;
    if (runtime_resolve(process, &settings, &outcome, &error)) {
        choice.collector = outcome.collector;
        choice.processors =
            process->kind == RUNTIME_GO ? outcome.worker_threads : choice.processors;
        choice.gc_threads = outcome.gc_threads;
        choice.background_threads = outcome.background_threads;
    }
    runtime_outcome_free(&outcome);
    settings_free(&settings);
    return choice;
}

// Each of G1's own threads wakes within a second, so scheduler events rule it out.
static bool shows_collector(const struct instance *instance)
{
    const struct sighting *sighting = &instance->study.sighting;
    return !sighting->collector_is_guessed ||
           (instance->activity->scheduler && sighting->kind == RUNTIME_JVM);
}

// A recording doesn't hold the service's settings. Where the usual ones explain its collector they
// are taken, since they are the ones with a cliff: ASP.NET's Server GC, and the JVM's own choice.
static enum collector collector_asked(const struct instance *instance,
                                      const struct forecast_options *options)
{
    const struct sighting *sighting = &instance->study.sighting;
    enum collector usual = sighting->kind == RUNTIME_DOTNET ? COLLECTOR_SERVER : COLLECTOR_NONE;
    struct limit today = instance_limit_today(instance, options);
    struct runtime_process process = process_under(sighting->kind, &today);
    bool is_usual = !shows_collector(instance) || sighting->collector == COLLECTOR_G1 ||
                    sighting->collector == resolve(&process, usual).collector;
    return is_usual ? usual : sighting->collector;
}

// The runtime that an instance shows, and the collector that it has today.
static struct recorded_runtime runtime_recorded(const struct instance *instance,
                                                const struct forecast_options *options)
{
    const struct sighting *sighting = &instance->study.sighting;
    struct recorded_runtime runtime = {sighting->kind, sighting->collector,
                                       !shows_collector(instance)};
    if (runtime.is_assumed) {
        struct limit today = instance_limit_today(instance, options);
        struct runtime_process process = process_under(sighting->kind, &today);
        runtime.collector = resolve(&process, collector_asked(instance, options)).collector;
    }
    return runtime;
}

struct runtime_choice restart_choice(const struct instance *instance,
                                     const struct forecast_options *options,
                                     const struct limit *limit)
{
    struct recorded_runtime runtime = runtime_recorded(instance, options);
    struct runtime_process process = process_under(runtime.kind, limit);
    struct runtime_choice choice = resolve(&process, collector_asked(instance, options));
    choice.is_cliff = choice.collector != runtime.collector;
    return choice;
}

struct lane_sizes restart_lanes(const struct instance *instance,
                                const struct forecast_options *options,
                                const struct runtime_choice *choice, size_t draw)
{
    struct lane_sizes sizes = {.places[SIZING_HANDLERS] = choice->processors};
    if (instance->study.sighting.kind == RUNTIME_DOTNET) {
        // No more than today's replay has, or a smaller size would seem to queue less.
        int today = instance->model.discipline.places;
        int spare = (int)(draw % (MOST_SPARE_WORKERS + 1));
        sizes.places[SIZING_HANDLERS] +=
            today == 0 ? spare : CLAMP(today - choice->processors, 0, spare);
    }
    if (choice->collector != COLLECTOR_NONE) {
        // A collector with no threads of its own still works on one.
        struct limit today = instance_limit_today(instance, options);
        sizes.collectors_today = MAXIMUM(restart_choice(instance, options, &today).gc_threads, 1);
        sizes.places[SIZING_COLLECTOR] = MAXIMUM(choice->gc_threads, 1);
        sizes.places[SIZING_MARKING] = MAXIMUM(choice->background_threads, 1);
    }
    return sizes;
}

static bool falls(const struct runtime_choice *choice)
{
    return choice->is_cliff && choice->processors < CLIFF_PROCESSORS;
}

// A count of heaps would turn DATAS off, or on, and the recording doesn't show which it is today.
// The count of processors sizes the heaps and leaves that alone.
static void dotnet_fit(const struct recorded_runtime *runtime,
                       const struct runtime_process *process, struct runtime_choice *choice)
{
    // Under a quota, every process on the host would pin its GC threads to the lowest CPUs.
    if (runtime->collector == COLLECTOR_SERVER && !runtime->is_assumed && process->quota > 0) {
        runtime_fit(process, &(struct runtime_fit){0}, SETTING_VARIABLE, &choice->settings);
    }
    char *count = memory_format("%d", falls(choice) ? CLIFF_PROCESSORS : choice->processors);
    variable_add(&choice->settings, "DOTNET_PROCESSOR_COUNT", count);
    free(count);
}

// A second collector's flag stops a JVM from starting, so G1's is given only where G1 was seen.
static void jvm_fit(const struct recorded_runtime *runtime, const struct runtime_process *process,
                    struct runtime_choice *choice)
{
    struct runtime_fit fit = {.cores = falls(choice) && runtime->is_assumed ? CLIFF_PROCESSORS
                                                                            : choice->processors};
    runtime_fit(process, &fit, SETTING_VARIABLE, &choice->settings);
    if (falls(choice) && !runtime->is_assumed) {
        struct setting *options = &ARRAY_LAST(choice->settings);
        char *value =
            memory_format("%s %s", options->value, runtime_fit_keeping(runtime->collector));
        free(options->value);
        options->value = value;
    }
}

static const char *avoiding_setting(const struct recorded_runtime *runtime,
                                    const struct runtime_choice *choice)
{
    return runtime->kind == RUNTIME_JVM && falls(choice) && runtime->is_assumed
               ? "-XX:ActiveProcessorCount=2"
               : runtime_fit_keeping(runtime->collector);
}

static void warn_of_cliff(struct forecast *forecast, const struct runtime_choice *choice)
{
    const struct recorded_runtime *runtime = &forecast->recorded.runtime;
    const char *condition = runtime->is_assumed ? ", if it has the usual settings"
                            : falls(choice)     ? ", unless its settings prevent that"
                                                : ", if its settings and memory allow that";
    notes_add(
        &forecast->warnings,
        "A cliff: started with %s, the runtime changes from %s to %s%s. %s avoids it. %s",
        falls(choice) ? "1 core or less" : "more than 1 core", collector_title(runtime->collector),
        collector_title(choice->collector), condition, choice->avoided_by,
        forecast->options.restart
            ? "Another collector does other work, which no recording of this one shows, so "
              "those sizes have a wider interval."
            : "A resize in place meets it only at the next start, which --restart forecasts.");
}

static void advise_size(struct forecast *forecast, const struct instance *instance,
                        struct candidate *size)
{
    const struct recorded_runtime *runtime = &forecast->recorded.runtime;
    struct limit limit = instance_limit_at(instance, &forecast->options, size->cores);
    struct runtime_process process = process_under(runtime->kind, &limit);
    struct runtime_choice *choice = &size->runtime;
    *choice = restart_choice(instance, &forecast->options, &limit);
    choice->avoided_by = choice->is_cliff ? avoiding_setting(runtime, choice) : NULL;
    if (runtime->kind == RUNTIME_DOTNET) {
        dotnet_fit(runtime, &process, choice);
    } else if (runtime->kind == RUNTIME_JVM) {
        jvm_fit(runtime, &process, choice);
    } else if (runtime->kind != RUNTIME_NODE) { // whose pools are the same at every size
        runtime_fit(&process, &(struct runtime_fit){.cores = choice->processors}, SETTING_VARIABLE,
                    &choice->settings);
    }
}

void restart_advise(struct forecast *forecast, const struct instance_set *instances)
{
    const struct instance *instance = instances_busiest(instances);
    forecast->recorded.runtime = runtime_recorded(instance, &forecast->options);
    if (forecast->recorded.runtime.kind == RUNTIME_UNKNOWN) {
        return;
    }
    ARRAY_EACH (size, forecast->candidates) {
        advise_size(forecast, instance, size);
        if (size->runtime.is_cliff) {
            warn_of_cliff(forecast, &size->runtime);
        }
    }
    if (forecast->usage_rule.candidate.cores > 0) {
        advise_size(forecast, instance, &forecast->usage_rule.candidate);
    }
}

void restart_describe(const struct forecast *forecast, note_list *assumptions)
{
    static const char *const sizing[RUNTIME_KIND_COUNT] = {
        [RUNTIME_DOTNET] = "After a restart, .NET sizes its collector and its thread pool by the "
                           "new limit. The pool has up to two threads more than that, and doesn't "
                           "starve where handlers block.",
        [RUNTIME_JVM] = "After a restart, the JVM sizes its collector by the new limit, and any "
                        "handlers that run one to a CPU. Fixed pools and event loops stay.",
        [RUNTIME_GO] = "After a restart, GOMAXPROCS follows the new limit. For a quota that needs "
                       "the advised setting, or 1.25 or later in go.mod.",
        [RUNTIME_NODE] = "After a restart, Node has the same threads and processes.",
    };
    const char *known = sizing[forecast->recorded.runtime.kind];
    notes_add(assumptions, "%s",
              known != NULL ? known
                            : "The recording shows no runtime whose threads can be sized. After a "
                              "restart, handlers that run one to a CPU get a thread for each core, "
                              "and other thread counts stay.");
    notes_add(assumptions, "No setting fixes a thread count, and the memory limit stays. Start-up "
                           "and warm-up are forecast only as far as they were recorded.");
}

char *restart_cliff_text(const struct forecast *forecast, const struct candidate *size)
{
    const struct recorded_runtime *runtime = &forecast->recorded.runtime;
    if (!size->runtime.is_cliff) {
        return NULL;
    }
    return memory_format(
        "A restart at this size %s %s to %s, whose work is unknown. %s avoids that.",
        runtime->is_assumed ? "may change" : "changes", collector_title(runtime->collector),
        collector_title(size->runtime.collector), size->runtime.avoided_by);
}
