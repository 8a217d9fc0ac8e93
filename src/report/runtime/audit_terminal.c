#include <math.h>

#include "report/runtime/audit.h"
#include "report/text/figures.h"
#include "report/text/screen.h"

#define MOST_COLUMNS 110
#define INDENT 2

// What was counted, and in brackets what the rules give where that is more.
static void add_threads(struct table *table, int counted, int predicted)
{
    if (predicted <= counted) {
        table_add_cell(table, "%s", counted > 0 ? figure_count(counted).text : "-");
    } else if (counted == 0) {
        table_add_cell(table, "(%d)", predicted);
    } else {
        table_add_cell(table, "%d (%d)", counted, predicted);
    }
}

static void add_process(struct table *table, const struct live_process *process)
{
    struct runtime_outcome predicted = {0};
    if (process->is_predicted && !process->sizes_itself) {
        predicted = process->predicted;
    }
    table_add_row(table, ROW_PLAIN);
    table_add_cell(table, "%d %s", process->pid, process->name);
    table_add_cell(table, "%s%s%s", runtime_title(process->given.kind),
                   process->version[0] == '\0' ? "" : " ", process->version);
    table_add_cell(table, "%s",
                   process->collector == COLLECTOR_NONE ? "-" : collector_name(process->collector));
    table_add_cell(table, "%d", cpus_count(&process->given.allowed));
    table_add_cell(table, "%s",
                   process->given.quota > 0 ? figure_size(process->given.quota).text : "-");
    table_add_cell(table, "%d", live_process_count_threads(process));
    add_threads(table, process->threads[DUTY_GC], predicted.gc_threads);
    add_threads(table, process->threads[DUTY_BACKGROUND_GC], predicted.background_threads);
    add_threads(table, process->threads[DUTY_WORKER], predicted.worker_threads);
    bool is_pinned = cpus_count(&process->pinned) > 0;
    char *cpus = cpus_format(is_pinned ? &process->pinned : &process->given.allowed);
    table_add_cell(table, "%s%s", is_pinned ? "pinned to " : "", cpus);
    free(cpus);
}

static void write_processes(struct screen *screen, const struct audit *audit)
{
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Process", "Runtime", "Collector", "CPUs", "Quota",
                  "Threads", "GC", "Background", "Workers", "Affinity");
    ARRAY_EACH (process, audit->processes) {
        add_process(&table, process);
    }
    screen_take_table(screen, table);
    screen_say(
        screen, INK_FAINT, 0,
        "Threads are counted by their names. A number in brackets is predicted from the settings.");
}

static void write_details(struct screen *screen, const struct live_process *process)
{
    if (process->settings.count + process->notes.count == 0 && process->throttled_periods == 0) {
        return;
    }
    screen_end_line(screen);
    screen_say(screen, INK_BOLD, 0, "%d %s", process->pid, process->name);
    ARRAY_EACH (setting, process->settings) {
        char *text = setting_format(setting);
        screen_say(screen, INK_PLAIN, INDENT, "%s", text);
        free(text);
    }
    if (process->throttled_periods > 0) {
        screen_say(screen, INK_PLAIN, INDENT, "Its cgroup has been throttled in %s of %s periods.",
                   figure_count((double)process->throttled_periods).text,
                   figure_count((double)process->periods).text);
    }
    ARRAY_EACH (note, process->notes) {
        screen_say(screen, INK_PLAIN, INDENT, "%s", *note);
    }
}

static void write_remedy(struct screen *screen, const struct remedy *remedy)
{
    // Not wrapped, so that it can be copied.
    char *line =
        memory_format("%*sRestart %d with %s", INDENT, "", remedy->process->pid, remedy->settings);
    screen_write(screen, INK_ACCENT, 0, line);
    screen_end_line(screen);
    free(line);
    if (strstr(remedy->settings, "_OPTIONS=") != NULL) {
        screen_say(screen, INK_PLAIN, INDENT + INDENT, "added to any options that it has there");
    }
    ARRAY_EACH (removal, remedy->removals) {
        screen_say(screen, INK_PLAIN, INDENT + INDENT, "and without %s", *removal);
    }
    if (remedy->caution != NULL) {
        screen_say(screen, INK_PLAIN, INDENT + INDENT, "%s", remedy->caution);
    }
}

void report_audit_terminal(FILE *out, const struct audit *audit, const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, MOST_COLUMNS);
    size_t count = audit->findings.count;
    screen_say(&screen, INK_PLAIN, 0, "Found a runtime in %zu of %zu process%s, and %s problem%s.",
               audit->processes.count, audit->examined, audit->examined == 1 ? "" : "es",
               count == 0 ? "no" : figure_count((double)count).text, figure_plural((double)count));
    if (audit->processes.count > 0) {
        write_processes(&screen, audit);
    }
    ARRAY_EACH (process, audit->processes) {
        write_details(&screen, process);
    }
    ARRAY_EACH (finding, audit->findings) {
        screen_end_line(&screen);
        screen_say(&screen, INK_BOLD, 0, "%s", finding->problem);
        ARRAY_EACH (remedy, finding->remedies) {
            write_remedy(&screen, remedy);
        }
    }
}

// "12% (10% to 14%)", or "between 0% and 30%".
static struct short_text figure_bounds(struct gc_split split, uint64_t samples)
{
    struct gc_bounds bounds = gc_split_bound(split, samples);
    struct short_text low = figure_share(bounds.low);
    struct short_text high = figure_share(bounds.high);
    if (isnan(bounds.share)) {
        return figure_format("between %s and %s", low.text, high.text);
    }
    struct short_text share = figure_share(bounds.share);
    return strcmp(low.text, high.text) == 0
               ? share
               : figure_format("%s (%s to %s)", share.text, low.text, high.text);
}

static void write_share(struct screen *screen, const struct gc_process *process)
{
    struct short_text name =
        process->pid > 0 ? figure_format("Process %d: ", process->pid) : (struct short_text){""};
    const char *runtime = runtime_title(process->sign.kind);
    if (process->basis == GC_UNSEEN) {
        screen_say(
            screen, INK_PLAIN, INDENT,
            "%s%s. No sample is of the collector. A runtime's own sampler doesn't see it, so this "
            "profile can't tell its share: record with 'corecast record'.",
            name.text, runtime);
        return;
    }
    bool is_measured = process->basis == GC_MEASURED;
    struct short_text share = figure_bounds(process->split, is_measured ? 0 : process->samples);
    screen_say(screen, INK_PLAIN, INDENT, "%s%s, %s%s. The GC took %s of %s%s, %s.", name.text,
               runtime, process->collector_is_guessed ? "probably " : "",
               collector_title(process->sign.collector), share.text,
               process->is_timed ? figure_seconds(process->split.total / 1e9).text : "its",
               process->is_timed ? " of CPU time" : " samples",
               is_measured ? "measured from scheduler events"
               : process->basis == GC_OF_SAMPLES
                   ? "an estimate of CPU time only if that is what was sampled"
                   : "estimated from samples");
    if (isnan(gc_split_bound(process->split, 0).share)) {
        screen_say(
            screen, INK_FAINT, INDENT,
            "The runtime's frames have no names there, so collection can't be told from its other "
            "work.");
    }
}

static void write_throttling(struct screen *screen, const struct gc_throttling *throttling)
{
    screen_say(
        screen, INK_PLAIN, INDENT, "Under a quota of %s, %s of %s periods were throttled, %s.",
        figure_cores(throttling->quota).text, figure_count((double)throttling->throttled).text,
        figure_count((double)throttling->periods).text,
        throttling->is_counted ? "measured by the kernel" : "estimated from their usage");
    if (throttling->in_throttled.total <= 0) {
        return;
    }
    bool has_others = throttling->in_others.total > 0;
    screen_say(screen, INK_PLAIN, INDENT,
               "Estimated: the GC took at least %s of the CPU time in %s of the throttled periods. "
               "It took %s in them all%s%s%s.",
               figure_share(GC_NOTABLE_SHARE).text, figure_bounds(throttling->periods_hit, 0).text,
               figure_bounds(throttling->in_throttled, 0).text, has_others ? ", and " : "",
               has_others ? figure_bounds(throttling->in_others, 0).text : "",
               has_others ? " in the others" : "");
}

void report_gc_terminal(FILE *out, const struct gc_account *accounts, size_t count,
                        const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, MOST_COLUMNS);
    for (const struct gc_account *account = accounts; account < accounts + count; account++) {
        if (account > accounts) {
            screen_end_line(&screen);
        }
        screen_say(&screen, INK_BOLD, 0, "%s", account->file);
        ARRAY_EACH (process, account->processes) {
            write_share(&screen, process);
        }
        ARRAY_EACH (throttling, account->throttlings) {
            write_throttling(&screen, throttling);
        }
        if (account->throttlings.count == 0) {
            screen_say(
                &screen, INK_FAINT, INDENT, "%s",
                account->processes.count == 0
                    ? "No garbage collector is seen."
                    : "Throttling is not given: that needs a quota, and timed samples of the GC.");
        }
    }
}
