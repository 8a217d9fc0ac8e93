#include "cli/common/progress_bar.h"

#include "base/calendar.h"
#include "base/units.h"
#include "cli/common/console.h"
#include "report/text/escape.h"
#include "report/text/utf8.h"

#define FIRST_DRAW (300 * MILLISECOND)
#define BETWEEN_DRAWS (80 * MILLISECOND)
#define BAR_CELLS 24
#define BAR_COLUMNS (BAR_CELLS + 9) // with brackets, percentage and a spare column
#define WIPE_LINE "\r\x1b[K"

static void progress_bar_draw(void *context, const char *stage, double done)
{
    struct progress_bar *bar = context;
    int64_t now = calendar_monotonic();
    if (now < bar->next_draw) {
        return;
    }
    bar->next_draw = now + BETWEEN_DRAWS;

    // With no total to fill towards, one mark travels along the bar.
    char cells[BAR_CELLS + 1] = "";
    for (int cell = 0; cell < BAR_CELLS; cell++) {
        bool marked = done >= 0 ? cell < done * BAR_CELLS : cell == bar->draws % BAR_CELLS;
        cells[cell] = marked ? '#' : '.';
    }
    char percent[8] = "";
    if (done >= 0) {
        snprintf(percent, sizeof percent, "%3.0f%% ", 100 * MINIMUM(done, 1));
    }

    // A line that wrapped could not be wiped.
    int columns = console_columns(stderr);
    int room = MAXIMUM((columns > 0 ? columns : 80) - BAR_COLUMNS, 0);
    char *visible = escape_controls(stage);
    fprintf(stderr, WIPE_LINE "[%s] %s%.*s", cells, percent, (int)utf8_fit(visible, room), visible);
    free(visible);
    bar->draws++;
}

void progress_bar_start(struct progress_bar *bar)
{
    *bar = (struct progress_bar){.next_draw = calendar_monotonic() + FIRST_DRAW};
    if (console_is_interactive(stderr)) {
        bar->progress = (struct progress){.report = progress_bar_draw, .context = bar};
    }
}

void progress_bar_clear(struct progress_bar *bar)
{
    if (bar->draws > 0) {
        fputs(WIPE_LINE, stderr);
    }
    bar->draws = 0;
}
