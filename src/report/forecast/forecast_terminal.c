// The forecast on one screen, with the answer first.
#include "report/forecast/changes.h"
#include "report/forecast/forecast.h"
#include "report/forecast/forecast_tables.h"
#include "report/forecast/range.h"
#include "report/forecast/wording.h"
#include "report/text/figures.h"
#include "report/text/screen.h"

#define LABEL_COLUMNS 12
#define MOST_WINDOWS 3
#define RANGE_ROWS 12 // for what is said of a range, beyond the one screen

// How much is shown. The first layout that fits the screen is used.
struct layout {
    size_t sizes;
    size_t endpoints;
    size_t fact_rows;
};

static const struct layout layouts[] = {
    {12, 12, 10}, {8, 8, 10}, {6, 6, 10}, {6, 4, 10}, {5, 4, 10}, {4, 4, 8},
    {4, 3, 8},    {3, 3, 6},  {3, 2, 3},  {2, 1, 2},  {2, 1, 1},
};

static void fact_write(struct screen *screen, const char *label, const char *text, size_t rows)
{
    screen_write(screen, INK_FAINT, LABEL_COLUMNS, label);
    screen_paragraph(screen, INK_PLAIN, LABEL_COLUMNS, rows, text);
}

// Takes over the table.
static void table_write(struct screen *screen, struct table table, const char *noun)
{
    size_t left_out = table.left_out;
    screen_take_table(screen, table);
    if (left_out > 0) {
        screen_say(screen, INK_FAINT, 0, "and %s more %s%s: see --json or -o",
                   figure_count(left_out).text, noun, figure_plural(left_out));
    }
}

// A command is never wrapped or cut, so that it can be copied.
static void changes_write(struct screen *screen, const struct forecast *forecast)
{
    const struct candidate *size = &forecast->candidates.items[forecast->advice.candidate];
    struct change changes[CHANGE_COUNT];
    changes_make(changes, forecast, size);
    screen_end_line(screen);
    if (size->runtime.settings.count > 0) {
        char *variables = changes_variables(size, "");
        screen_write(screen, INK_FAINT, sizeof "Apply", "Set");
        screen_write(screen, INK_PLAIN, 0, variables);
        screen_end_line(screen);
        free(variables);
    }
    for (size_t index = 0; index < CHANGE_COUNT; index++) {
        screen_write(screen, INK_FAINT, sizeof "Apply", index == 0 ? "Apply" : "");
        screen_write(screen, INK_PLAIN, 0, changes[index].apply);
        screen_end_line(screen);
    }
    for (size_t index = 0; index < CHANGE_COUNT; index++) {
        screen_write(screen, INK_FAINT, sizeof "Apply", index == 0 ? "Undo" : "");
        screen_write(screen, INK_PLAIN, 0, changes[index].rollback);
        screen_end_line(screen);
    }
}

static void page_write(struct screen *screen, const struct view *view,
                       const struct wording *wording, const struct layout *layout)
{
    screen_paragraph(screen, INK_BOLD, 0, 2, wording->headline);
    screen_paragraph(screen, INK_PLAIN, 0, 2, wording->verdict);
    screen_end_line(screen);
    ARRAY_EACH (fact, wording->facts) {
        fact_write(screen, fact->label, fact->text, layout->fact_rows);
    }
    fact_write(screen, "Measured", wording->measured, layout->fact_rows);
    fact_write(screen, "Estimated", wording->estimated, layout->fact_rows);
    table_write(screen, sizes_table(view, layout->sizes), "size");
    table_write(screen, endpoints_table(view, layout->endpoints, false), "endpoint");
    table_write(screen, range_windows_table(view->forecast, MOST_WINDOWS), "window");
    if (view->advised != NULL) {
        changes_write(screen, view->forecast);
    }
}

void report_forecast_terminal(FILE *out, const struct forecast *forecast,
                              const struct terminal *terminal)
{
    struct view view;
    struct wording wording;
    view_init(&view, forecast);
    wording_init(&wording, &view);

    struct screen screen = screen_for(out, terminal, PROSE_COLUMNS);
    const struct layout *layout = layouts;
    for (; layout + 1 < layouts + COUNT_OF(layouts); layout++) {
        struct screen trial = {.columns = screen.columns};
        page_write(&trial, &view, &wording, layout);
        if (trial.rows <= REPORT_MOST_ROWS + (forecast->options.range != NULL ? RANGE_ROWS : 0)) {
            break;
        }
    }
    page_write(&screen, &view, &wording, layout);

    wording_free(&wording);
    view_free(&view);
}
