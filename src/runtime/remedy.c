#include "runtime/remedy.h"

static void add_fitted(const struct live_process *process, const struct runtime_fit *fit,
                       setting_list *settings)
{
    setting_list variables = {0};
    runtime_fit(&process->given, fit, SETTING_VARIABLE, &variables);
    ARRAY_EACH (variable, variables) {
        char *assignment = memory_format("%s=%s", variable->name, variable->value);
        settings_add_variable(settings, text_of(assignment));
        free(assignment);
    }
    settings_free(&variables);
}

static bool is_replaced(const struct setting *setting, const setting_list *fresh)
{
    ARRAY_EACH (other, *fresh) {
        if (setting->form == SETTING_VARIABLE && strcmp(setting->name, other->name) == 0) {
            return true;
        }
    }
    return false;
}

static bool count_holds(int threads, int fitted, int cpus)
{
    return threads <= fitted || !threads_are_excessive(threads, cpus);
}

// Whether the settings still do what the new ones do alone. If so, it gives their collector.
static bool fit_holds(const struct live_process *process, const setting_list *settings,
                      const struct runtime_outcome *fitted, enum collector *collector)
{
    struct runtime_outcome outcome;
    struct error error;
    int cpus = runtime_process_cpus(&process->given);
    bool holds = runtime_resolve(&process->given, settings, &outcome, &error) &&
                 count_holds(outcome.gc_threads, fitted->gc_threads, cpus) &&
                 count_holds(outcome.background_threads, fitted->background_threads, cpus) &&
                 (process->given.kind == RUNTIME_DOTNET ||
                  count_holds(outcome.worker_threads, fitted->worker_threads, cpus)) &&
                 outcome.pinned == fitted->pinned &&
                 (!fitted->pinned || cpus_equal(&outcome.gc_cpus, &fitted->gc_cpus));
    if (holds) {
        *collector = outcome.collector;
    }
    runtime_outcome_free(&outcome);
    return holds;
}

// Takes the process's own settings back one at a time, and names each that undoes the new ones.
// The choice of a collector comes first, so that it is a count of threads that has to go.
static enum collector find_removals(struct remedy *remedy, const setting_list *fresh,
                                    const struct runtime_outcome *fitted)
{
    enum collector collector = fitted->collector;
    setting_list trial = {0}; // borrows its settings
    ARRAY_APPEND(trial, fresh->items, fresh->count);
    for (int pass = 0; pass < 2; pass++) {
        ARRAY_EACH (setting, remedy->process->settings) {
            bool is_choice = text_starts_with(text_of(setting->name), "-XX:+Use");
            if (is_choice != (pass == 0) || is_replaced(setting, fresh)) {
                continue;
            }
            ARRAY_PUSH(trial, *setting);
            if (!fit_holds(remedy->process, &trial, fitted, &collector)) {
                trial.count--;
                char *text = setting_format(setting);
                notes_add(&remedy->removals, "%s", text);
                free(text);
            }
        }
    }
    ARRAY_FREE(trial);
    return collector;
}

static char *caution_find(const struct live_process *process, enum collector collector,
                          const struct runtime_outcome *fitted)
{
    if (collector != process->collector) {
        const char *keeping = runtime_fit_keeping(process->collector);
        return memory_format("On this limit it will restart with %s in place of %s.%s%s%s",
                             collector_title(collector), collector_title(process->collector),
                             keeping != NULL ? " " : "", keeping != NULL ? keeping : "",
                             keeping != NULL ? " avoids that." : "");
    }
    if (process->given.kind == RUNTIME_NODE &&
        fitted->worker_threads < process->predicted.worker_threads) {
        return memory_format("libuv's threads also wait for files and DNS. If that is why it has "
                             "%d, keep them: fewer would queue those calls.",
                             process->predicted.worker_threads);
    }
    return NULL;
}

struct remedy remedy_find(const struct live_process *process, const struct runtime_fit *fit,
                          struct runtime_outcome *fitted)
{
    struct remedy remedy = {process, .settings = runtime_fit_format(&process->given, fit)};
    setting_list fresh = {0};
    add_fitted(process, fit, &fresh);
    struct error error;
    if (runtime_resolve(&process->given, &fresh, fitted, &error)) {
        remedy.caution = caution_find(process, find_removals(&remedy, &fresh, fitted), fitted);
    }
    settings_free(&fresh);
    return remedy;
}

void remedy_free(struct remedy *remedy)
{
    free(remedy->settings);
    notes_free(&remedy->removals);
    free(remedy->caution);
}
