#include "report/profiles/info.h"

#include <string.h>

#include "query/listing.h"
#include "report/text/figures.h"
#include "report/text/screen.h"
#include "report/text/values.h"

#define LABEL_COLUMNS 14
#define MOST_ROWS 10

__attribute__((format(printf, 3, 4))) static void
write_fact(struct screen *screen, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    screen_write(screen, INK_FAINT, LABEL_COLUMNS, label);
    screen_paragraph(screen, INK_PLAIN, LABEL_COLUMNS, MOST_ROWS, text);
    free(text);
}

static struct short_text figure_duration(int64_t duration)
{
    return figure_seconds((double)duration / SECOND);
}

static const char *name_or_unknown(const char *name)
{
    return name[0] != '\0' ? name : "unknown";
}

static void write_time(struct screen *screen, const struct info_instance *instance)
{
    struct interval extent = instance->extent;
    if (instance->timeline->wall_clock) {
        write_fact(screen, "Time", "%s to %s", units_format_time(extent.start).text,
                   units_format_time(extent.end).text);
    } else {
        write_fact(screen, "Time",
                   "%.3f to %.3f s on the recorder's clock, with no tie to the date",
                   (double)extent.start / SECOND, (double)extent.end / SECOND);
    }
    size_t stretches = instance->timeline->recorded.count;
    if (stretches > 1) {
        write_fact(screen, "Length", "%s, in %zu stretches",
                   figure_duration(instance->watched).text, stretches);
    } else {
        write_fact(screen, "Length", "%s", figure_duration(instance->watched).text);
    }
}

static void write_events(struct screen *screen, const struct info_instance *instance)
{
    const size_t *counts = instance->events;
    if (instance->timeline->events.count == 0) {
        write_fact(screen, "Scheduler", "no events");
        return;
    }
    write_fact(screen, "Scheduler", "%s events",
               figure_count(instance->timeline->events.count).text);
    write_fact(screen, "", "switches: %s in, %s blocked, %s preempted",
               figure_count(counts[EVENT_SWITCH_IN]).text, figure_count(counts[EVENT_BLOCK]).text,
               figure_count(counts[EVENT_PREEMPT]).text);
    write_fact(screen, "", "wake-ups: %s, and %s known to be by interrupts",
               figure_count(counts[EVENT_WAKE]).text,
               figure_count(counts[EVENT_INTERRUPT_WAKE]).text);
    write_fact(screen, "", "threads: %s started, %s ended", figure_count(counts[EVENT_FORK]).text,
               figure_count(counts[EVENT_EXIT]).text);
}

static void write_cgroup(struct screen *screen, const struct info_cgroup *cgroup)
{
    const char *change = cgroup->limit_changed ? " at the end; the limit changed on the way" : "";
    if (cgroup->quota > 0 && cgroup->period > 0) {
        write_fact(screen, "Limit", "a quota of %s, with a period of %s%s",
                   figure_cores((double)cgroup->quota / (double)cgroup->period).text,
                   figure_duration(cgroup->period).text, change);
    } else {
        write_fact(screen, "Limit", "no quota%s", change);
    }
    if (cgroup->periods > 0) {
        write_fact(screen, "Throttled", "in %s of %s periods (%s), for %s",
                   figure_count((double)cgroup->throttled_periods).text,
                   figure_count((double)cgroup->periods).text,
                   figure_share((double)cgroup->throttled_periods / (double)cgroup->periods).text,
                   figure_duration(cgroup->throttled_time).text);
    }
    if (cgroup->usage >= 0) {
        write_fact(screen, "Cgroup", "used %s of CPU time", figure_duration(cgroup->usage).text);
    }
    if (cgroup->resets > 0) {
        write_fact(screen, "Resets", "the cgroup's counters started again %zu time%s",
                   cgroup->resets, figure_plural(cgroup->resets));
    }
}

static void write_frames(struct screen *screen, const struct info_instance *instance)
{
    if (instance->frames == 0) {
        write_fact(screen, "Frames", "none");
        return;
    }
    const char *module = instance->modules.count > 0 ? instance->modules.items[0].name : "";
    write_fact(screen, "Frames", "%s unknown%s%s",
               figure_share((double)instance->unknown_frames / (double)instance->frames).text,
               module[0] != '\0' ? ", most often in " : "", module);
}

// Takes over the table, and shows its first rows.
static void write_table(struct screen *screen, struct table table)
{
    struct table shown = table;
    shown.rows.count = MINIMUM(table.rows.count, 1 + MOST_ROWS);
    screen_end_line(screen);
    screen_table(screen, &shown);
    if (shown.rows.count < table.rows.count) {
        screen_say(screen, INK_FAINT, 0, "... and %s more; --json lists them.",
                   figure_count(table.rows.count - shown.rows.count).text);
    }
    table_free(&table);
}

static void write_processes(struct screen *screen, const struct info_instance *instance)
{
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Process", "PID", "Threads", "Samples", "CPU time", "");
    ARRAY_EACH (process, instance->processes) {
        TABLE_ADD_ROW(
            &table, ROW_PLAIN, name_or_unknown(process->name),
            (process->pid > 0 ? figure_format("%d", process->pid) : figure_format("-")).text,
            figure_count(process->threads).text, figure_count(process->samples).text,
            figure_duration(process->cpu_time).text, "");
    }
    write_table(screen, table);
}

static void write_instance(struct screen *screen, const struct info_instance *instance)
{
    const struct timeline *timeline = instance->timeline;
    screen_paragraph(screen, INK_BOLD, 0, MOST_ROWS, instance->source);
    write_fact(screen, "Host", "%s", name_or_unknown(instance->host));
    write_time(screen, instance);
    write_fact(screen, "CPUs", "%s",
               timeline->cpus > 0 ? figure_count(timeline->cpus).text : "unknown");
    write_fact(screen, "Threads", "%s, in %s process%s", figure_count(timeline->threads.count).text,
               figure_count(instance->processes.count).text,
               instance->processes.count == 1 ? "" : "es");
    write_fact(screen, "Samples", "%s, for %s of CPU time",
               figure_count(timeline->samples.count).text,
               figure_duration(instance->cpu_time).text);
    write_frames(screen, instance);
    write_events(screen, instance);
    write_fact(screen, "Lost records", "%s",
               instance->lost > 0 ? figure_count((double)instance->lost).text : "none");
    if (timeline->readings.count > 0) {
        write_cgroup(screen, &instance->cgroup);
    } else {
        write_fact(screen, "Limit", "not recorded");
    }
    if (instance->processes.count > 0) {
        write_processes(screen, instance);
    }
}

static void write_types(struct screen *screen, const struct source_summary *summary,
                        const struct dictionary *dictionary)
{
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Type", "Unit", "Total", "", "");
    ARRAY_EACH (type, summary->types) {
        const char *unit = dictionary_string(dictionary, type->unit);
        bool is_default = type == summary->types.items + summary->default_type;
        if (type->total == 0 && !is_default) {
            continue;
        }
        TABLE_ADD_ROW(&table, ROW_PLAIN, dictionary_string(dictionary, type->name), unit,
                      value_figure(type->total, unit).text, is_default ? "default" : "", "");
    }
    write_table(screen, table);
}

// A server's series has both a summary and a timeline, under one name.
static const char *describe_basis(const struct info *info, const char *source)
{
    ARRAY_EACH (instance, info->instances) {
        if (instance->events[EVENT_SWITCH_IN] > 0 && strcmp(instance->source, source) == 0) {
            return "with scheduler events";
        }
    }
    return "from samples alone";
}

static void write_summary(struct screen *screen, const struct info *info,
                          const struct source_summary *summary)
{
    const struct dictionary *dictionary = &info->profile->dictionary;
    const char *name = dictionary_string(dictionary, summary->name);
    screen_paragraph(screen, INK_BOLD, 0, MOST_ROWS, name);
    write_fact(screen, "Format", "%s", summary->format);
    write_fact(screen, "Start", "%s",
               summary->wall_clock ? units_format_time(summary->watched.start).text : "unknown");
    write_fact(screen, "Length", "%s",
               summary->length > 0 ? figure_duration(summary->length).text : "unknown");
    write_fact(screen, "Records", "%s, of which %s have a time", figure_count(summary->rows).text,
               summary->timed_rows > 0 ? figure_count(summary->timed_rows).text : "none");
    struct listing labels = {0};
    ARRAY_EACH (key, summary->labels) {
        listing_add(&labels, dictionary_string(dictionary, *key));
    }
    write_fact(screen, "Labels", "%s", summary->labels.count > 0 ? labels.text : "none");
    const char *fault = summary_fault(summary);
    write_fact(screen, "Forecast", "%s%s", fault != NULL ? "no: " : "yes, ",
               fault != NULL ? fault : describe_basis(info, name));
    write_types(screen, summary, dictionary);
}

static void write_spans(struct screen *screen, const struct info *info)
{
    if (info->spans == 0) {
        write_fact(screen, "Spans", "none");
        return;
    }
    write_fact(screen, "Spans", "%s, from %s to %s", figure_count(info->spans).text,
               units_format_time(info->span_extent.start).text,
               units_format_time(info->span_extent.end).text);
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Service", "Spans", "Requests", "");
    ARRAY_EACH (service, info->services) {
        TABLE_ADD_ROW(&table, ROW_PLAIN, name_or_unknown(service->name),
                      figure_count(service->spans).text, figure_count(service->requests).text, "");
    }
    write_table(screen, table);
}

void report_info_terminal(FILE *out, const struct info *info, const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, PROSE_COLUMNS);
    ARRAY_EACH (summary, info->profile->summaries) {
        write_summary(&screen, info, summary);
        screen_end_line(&screen);
    }
    ARRAY_EACH (instance, info->instances) {
        write_instance(&screen, instance);
        screen_end_line(&screen);
    }
    write_spans(&screen, info);
}
