// The fleet as a table, with each service's reasons below it.
#include "report/forecast/fleet.h"
#include "report/forecast/range.h"
#include "report/text/escape.h"
#include "report/text/figures.h"
#include "report/text/screen.h"

#define MOST_COLUMNS 120
#define NAME_COLUMNS 48
#define INDENT 2
#define NOTE_ROWS 12
#define BLANK "-"

static void add_usage(struct table *table, const struct fleet_service *service)
{
    const struct range_usage *usage = &service->usage;
    bool known = usage->alive_seconds > 0;
    double present = fleet_present_cores(service);
    table_add_cell(table, "%s", service->name);
    table_add_cell(table, "%s", known ? figure_size(usage->mean_replicas).text : BLANK);
    table_add_cell(table, known ? "%.2f" : BLANK, usage->mean_cores);
    table_add_cell(table, known ? "%.2f" : BLANK, usage->peak.cores);
    table_add_cell(table, "%s%s", present > 0 ? figure_size(present).text : BLANK,
                   present > 0 && usage->size.quota == 0 ? "*" : "");
}

static void add_advice(struct table *table, const struct fleet *fleet,
                       const struct fleet_verdict *verdict)
{
    bool given = verdict->is_advised;
    table_add_cell(table, "%s", given ? figure_size(verdict->limit_cores).text : BLANK);
    table_add_cell(table, given ? "%.2f" : BLANK, verdict->saved_cores);
    if (fleet->price > 0) {
        table_add_cell(table, given ? "%.2f" : BLANK,
                       fleet_monthly_cost(fleet, verdict->saved_cores));
    }
    table_add_cell(table, "%s",
                   given ? figure_range(verdict->p99_today, verdict->p99_then).text : BLANK);
    table_add_cell(table, "%s", given ? confidence_name(verdict->confidence.level) : BLANK);
}

static void write_table(struct screen *screen, const struct fleet *fleet)
{
    const char *money = fleet->price > 0 ? "a month" : NULL;
    const char *const advice[] = {"advised", "saving", money, "p99 goes from", "confidence"};
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Service", "replicas", "mean", "peak", "today");
    if (fleet->is_usage_only) {
        table_add_cell(&table, "%s", ""); // the last cell is a remark
    } else {
        table_add_cells(&table, advice, COUNT_OF(advice));
    }
    ARRAY_EACH (service, fleet->services) {
        table_add_row(&table, ROW_PLAIN);
        add_usage(&table, service);
        if (fleet->is_usage_only) {
            table_add_cell(&table, "%s", "");
        } else {
            add_advice(&table, fleet, &service->verdict);
        }
    }
    screen_table(screen, &table);
    table_free(&table);
}

static void write_headline(struct screen *screen, const struct fleet *fleet)
{
    size_t shrinking = 0;
    ARRAY_EACH (service, fleet->services) {
        shrinking += service->verdict.saved_cores > 0;
    }
    size_t count = fleet->services.count;
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    if (fleet->is_usage_only || shrinking == 0) {
        fprintf(out, "%zu service%s%s", count, figure_plural(count),
                fleet->is_usage_only || count == 0 ? "" : ", and no saving to advise");
    } else {
        fprintf(out, "%zu of %zu service%s could give up %s", shrinking, count,
                figure_plural(count), figure_cores(fleet->saved_cores).text);
    }
    if (shrinking > 0 && fleet->price > 0) {
        fprintf(out, ", or %s a month",
                figure_money(fleet_monthly_cost(fleet, fleet->saved_cores)).text);
    }
    char *headline = memory_stream_close(&stream);
    char *range = memory_format(
        "From %.16s to %.16s UTC. %s", figure_time(fleet->range.start).text,
        figure_time(fleet->range.end).text,
        count > 0 ? "Usage and sizes are in cores, for each replica."
                  : "Check --select, --from and --to, or run 'corecast agent' on your hosts.");
    screen_paragraph(screen, INK_BOLD, 0, 2, headline);
    screen_paragraph(screen, INK_PLAIN, 0, 2, range);
    free(range);
    free(headline);
}

static void write_reasons(struct screen *screen, const struct fleet_service *service)
{
    const struct fleet_verdict *verdict = &service->verdict;
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    if (verdict->is_advised) {
        fprintf(out, "Bound by %.200s.", verdict->endpoint);
    } else {
        fprintf(out, "No advice: %s", verdict->reason);
    }
    ARRAY_EACH (reason, verdict->confidence.reasons) {
        fprintf(out, " %s", *reason);
    }
    char *text = memory_stream_close(&stream);
    char *name = escape_shortened(service->name, NAME_COLUMNS);
    screen_paragraph(screen, INK_BOLD, 0, 1, name);
    screen_write(screen, INK_PLAIN, INDENT, "");
    screen_paragraph(screen, INK_PLAIN, INDENT, NOTE_ROWS, text);
    free(name);
    free(text);
}

void report_fleet_terminal(FILE *out, const struct fleet *fleet, const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, MOST_COLUMNS);
    write_headline(&screen, fleet);
    if (fleet->services.count == 0) {
        return;
    }
    screen_end_line(&screen);
    write_table(&screen, fleet);
    bool has_unlimited = false;
    ARRAY_EACH (service, fleet->services) {
        has_unlimited |= fleet_present_cores(service) > 0 && service->usage.size.quota == 0;
    }
    if (has_unlimited) {
        screen_paragraph(&screen, INK_FAINT, 0, 2,
                         "* CPUs, with no quota. If other services share them, less is saved.");
    }
    bool is_first = true;
    ARRAY_EACH (service, fleet->services) {
        if (service->verdict.is_advised || service->verdict.reason != NULL) {
            if (is_first) {
                screen_end_line(&screen);
            }
            is_first = false;
            write_reasons(&screen, service);
        }
    }
}
