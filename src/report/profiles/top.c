#include "report/profiles/top.h"

#include "report/document.h"
#include "report/text/escape.h"
#include "report/text/figures.h"
#include "report/text/screen.h"
#include "report/text/values.h"

#define SHARE_COLUMNS 6
#define STACKS_COLUMNS 6
#define LEAST_NAME_COLUMNS 20

static json_t *functions_json(const top_function_list *functions, bool has_self)
{
    json_t *rows = json_array();
    ARRAY_EACH (function, *functions) {
        json_t *row = json_object();
        document_set(row, "name", json_text(function->name));
        if (has_self) {
            document_set(row, "self", json_integer(function->self));
        }
        document_set(row, "total", json_integer(function->total));
        document_set(row, "stacks", json_integer((json_int_t)function->stacks));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *focus_json(const struct top *top)
{
    json_t *focus = json_object();
    document_set(focus, "name", json_text(top->focus));
    document_set(focus, "callers", functions_json(&top->callers, false));
    document_set(focus, "callees", functions_json(&top->callees, false));
    return focus;
}

json_t *report_top_document(const struct top *top, const note_list *warnings)
{
    const struct stack_sums *sums = top->sums;
    json_t *document = document_new(warnings);
    document_set(document, "type", json_text(sums->type));
    document_set(document, "unit", json_text(sums->unit));
    document_set(document, "event", json_text(sums->event));
    document_set(document, "total", json_integer(sums->total));
    document_set(document, "sampled_seconds",
                 document_number_if(sums->duration > 0, (double)sums->duration / SECOND));
    document_set(document, "focus", top->focus != NULL ? focus_json(top) : json_null());
    document_set(document, "functions", functions_json(&top->functions, true));
    return document;
}

static void write_line(struct screen *screen, enum ink ink, const char *text)
{
    screen_write(screen, ink, 0, text);
    screen_end_line(screen);
}

// The name comes last, as it may be of any length.
static void write_named(struct screen *screen, enum ink ink, const char *figures, const char *name)
{
    size_t used = strlen(figures);
    char *shortened =
        escape_shortened(name, MAXIMUM(screen->columns, used + LEAST_NAME_COLUMNS) - used);
    screen_write(screen, ink, 0, figures);
    write_line(screen, ink, shortened);
    free(shortened);
}

static void write_row(struct screen *screen, enum ink ink, int width, const char *const cells[6])
{
    char *figures =
        memory_format("%*s %*s  %*s %*s  %*s  ", width, cells[0], SHARE_COLUMNS, cells[1], width,
                      cells[2], SHARE_COLUMNS, cells[3], STACKS_COLUMNS, cells[4]);
    write_named(screen, ink, figures, cells[5]);
    free(figures);
}

static struct short_text figure_percent(const struct stack_sums *sums, int64_t value)
{
    return sums->total != 0 ? figure_format("%.1f%%", 100 * (double)value / (double)sums->total)
                            : figure_format("-");
}

static void write_neighbours(struct screen *screen, const struct top *top, const char *heading,
                             const top_function_list *functions, int width)
{
    if (functions->count == 0) {
        return;
    }
    screen_end_line(screen);
    write_named(screen, INK_FAINT, heading, top->focus);
    ARRAY_EACH (function, *functions) {
        char *figures =
            memory_format("%*s %*s  ", width, value_figure(function->total, top->sums->unit).text,
                          SHARE_COLUMNS, figure_percent(top->sums, function->total).text);
        write_named(screen, INK_PLAIN, figures, function->name);
        free(figures);
    }
}

void report_top_terminal(FILE *out, const struct top *top, const struct terminal *terminal)
{
    const struct stack_sums *sums = top->sums;
    struct screen screen = {out, terminal->columns > 0 ? (size_t)terminal->columns : SIZE_MAX,
                            terminal->colour, 0};
    char *title = value_title(sums);
    write_line(&screen, INK_BOLD, title);
    free(title);
    if (top->functions.count == 0) {
        return;
    }
    size_t width = MAXIMUM(strlen("Total"), strlen(value_figure(sums->total, sums->unit).text));
    ARRAY_EACH (function, top->functions) {
        width = MAXIMUM(width, strlen(value_figure(function->self, sums->unit).text));
        width = MAXIMUM(width, strlen(value_figure(function->total, sums->unit).text));
    }
    write_neighbours(&screen, top, "Callers of ", &top->callers, (int)width);
    write_neighbours(&screen, top, "Callees of ", &top->callees, (int)width);
    screen_end_line(&screen);
    write_row(&screen, INK_FAINT, (int)width,
              (const char *[]){"Self", "%", "Total", "%", "Stacks", "Name"});
    ARRAY_EACH (function, top->functions) {
        write_row(&screen, INK_PLAIN, (int)width,
                  (const char *[]){value_figure(function->self, sums->unit).text,
                                   figure_percent(sums, function->self).text,
                                   value_figure(function->total, sums->unit).text,
                                   figure_percent(sums, function->total).text,
                                   figure_count((double)function->stacks).text, function->name});
    }
    if (top->left_out > 0) {
        char *rest = memory_format("... and %s more; --rows all shows them.",
                                   figure_count((double)top->left_out).text);
        write_line(&screen, INK_FAINT, rest);
        free(rest);
    }
}
