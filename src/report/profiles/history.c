#include "report/profiles/history.h"

#include <math.h>

#include "report/document.h"
#include "report/profiles/range_json.h"
#include "report/text/figures.h"
#include "report/text/screen.h"
#include "report/text/values.h"

#define BAR_COLUMNS 20

static json_t *course_json(const struct history *history, const int64_t *values)
{
    json_t *course = json_object();
    json_t *sums = document_add_array(course, "values");
    json_t *rates = document_add_array(course, "rates");
    json_t *shares = document_add_array(course, "shares");
    for (size_t point = 0; point < history->points.count; point++) {
        bool has_profiles = history->points.items[point].has_profiles;
        json_array_append_new(sums, has_profiles ? json_integer(values[point]) : json_null());
        json_array_append_new(rates, range_number(history_rate(history, point, values[point])));
        json_array_append_new(shares, range_number(history_share(history, point, values[point])));
    }
    return course;
}

json_t *report_history_document(const struct history *history, const note_list *warnings)
{
    json_t *document = document_new(warnings);
    document_set(document, "type", json_text(history->type));
    document_set(document, "unit", json_text(history->unit));
    document_set(document, "per", json_text(history->is_snapshot ? NULL : "second"));
    range_set_steps(document, &history->steps);
    json_t *seconds = document_add_array(document, "seconds");
    int64_t *totals = NEW(int64_t, history->points.count);
    ARRAY_EACH (point, history->points) {
        json_array_append_new(seconds, document_number((double)point->length / SECOND));
        totals[point - history->points.items] = point->total;
    }
    document_set(document, "whole", course_json(history, totals));
    free(totals);
    json_t *functions = document_add_array(document, "functions");
    ARRAY_EACH (function, history->functions) {
        json_t *row = json_object();
        document_set(row, "name", json_text(function->name));
        document_set(row, "self", course_json(history, function->self));
        document_set(row, "total", course_json(history, function->total));
        json_array_append_new(functions, row);
    }
    document_set(document, "left_out", json_integer((json_int_t)history->left_out));
    return document;
}

// No more of it than tells the steps apart.
static struct short_text point_name(const struct history *history, size_t point)
{
    int64_t step = history->steps.step;
    struct short_text name =
        units_format_time(step_floor(history->points.items[point].interval.start, step));
    size_t date = strlen("2000-01-01");
    size_t clock = step % MINUTE == 0 ? strlen(" 00:00") : strlen(" 00:00:00");
    name.text[date] = ' ';
    name.text[date + (step % DAY == 0 ? 0 : clock)] = '\0';
    return name;
}

static void cells_add(struct table *table, const struct history *history, size_t point,
                      int64_t value)
{
    double rate = history_rate(history, point, value);
    double share = history_share(history, point, value);
    table_add_cell(table, "%s", isnan(rate) ? "-" : value_figure(rate, history->unit).text);
    if (isnan(share)) {
        table_add_cell(table, "-");
    } else {
        table_add_cell(table, "%.1f%%", 100 * share);
    }
}

static void function_write(struct screen *screen, const struct history *history,
                           const struct history_function *function)
{
    const char *per = history->is_snapshot ? "" : "/s";
    struct table table = {0};
    table_add_row(&table, ROW_HEADING);
    table_add_cell(&table, "From (UTC)");
    table_add_cell(&table, "Self%s", per);
    table_add_cell(&table, "%%");
    table_add_cell(&table, "Total%s", per);
    table_add_cell(&table, "%%");
    table_add_cell(&table, "%s", "");
    double highest = 0;
    for (size_t point = 0; point < history->points.count; point++) {
        highest = fmax(highest, history_rate(history, point, function->total[point]));
    }
    for (size_t point = 0; point < history->points.count; point++) {
        if (!history->points.items[point].has_profiles) {
            continue;
        }
        table_add_row(&table, ROW_PLAIN);
        table_add_cell(&table, "%s", point_name(history, point).text);
        cells_add(&table, history, point, function->self[point]);
        cells_add(&table, history, point, function->total[point]);
        double rate = fmax(history_rate(history, point, function->total[point]), 0);
        char bar[BAR_COLUMNS + 1] = "";
        memset(bar, '#', highest > 0 ? (size_t)lround(BAR_COLUMNS * rate / highest) : 0);
        table_add_cell(&table, "%s", bar);
    }
    screen_end_line(screen);
    screen_paragraph(screen, INK_BOLD, 0, SIZE_MAX, function->name);
    screen_table(screen, &table);
    table_free(&table);
}

void report_history_terminal(FILE *out, const struct history *history,
                             const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, PROSE_COLUMNS);
    screen_say(&screen, INK_PLAIN, 0, "History of %s, %s.", history->type,
               history->is_snapshot ? "as the mean of each step"
                                    : "for each second that an instance was profiled");
    ARRAY_EACH (function, history->functions) {
        function_write(&screen, history, function);
    }
    if (history->left_out > 0) {
        screen_end_line(&screen);
        screen_say(&screen, INK_FAINT, 0, "... and %s more; --rows and --function pick others.",
                   figure_count((double)history->left_out).text);
    }
}
