#include "report/diff/diff_wording.h"
#include "report/text/escape.h"
#include "report/text/figures.h"
#include "report/text/screen.h"

#define FIGURE_COLUMNS 5
#define COLUMN_GAP 2
#define LEAST_NAME_COLUMNS 20
#define PHRASE_COLUMNS 16

// Takes over the sentence, which may be NULL.
static void write_sentence(struct screen *screen, enum ink ink, char *sentence)
{
    if (sentence != NULL) {
        screen_paragraph(screen, ink, 0, SIZE_MAX, sentence);
    }
    free(sentence);
}

static void write_name(struct screen *screen, enum ink ink, size_t used, const char *name)
{
    size_t room = screen->columns > used ? screen->columns - used : 0;
    char *shortened = escape_shortened(name, MAXIMUM(room, LEAST_NAME_COLUMNS));
    screen_write(screen, ink, 0, shortened);
    screen_end_line(screen);
    free(shortened);
}

static void write_offences(struct screen *screen, const struct gate *gate)
{
    size_t shown = MINIMUM(gate->offences.count, MOST_OFFENCES_SHOWN);
    for (size_t index = 0; index < shown; index++) {
        const struct offence *offence = &gate->offences.items[index];
        screen_write(screen, INK_PLAIN, COLUMN_GAP, "");
        screen_write(screen, INK_PLAIN, PHRASE_COLUMNS, diff_offence_phrase(offence).text);
        write_name(screen, INK_ACCENT, COLUMN_GAP + PHRASE_COLUMNS,
                   offence->name != NULL ? offence->name : "(the whole profile)");
    }
    if (shown < gate->offences.count) {
        screen_say(screen, INK_FAINT, 0, "  ... and %zu more.", gate->offences.count - shown);
    }
}

static void write_table(struct screen *screen, const struct table *table)
{
    size_t widths[FIGURE_COLUMNS] = {0};
    ARRAY_EACH (row, table->rows) {
        for (size_t column = 0; column < FIGURE_COLUMNS; column++) {
            widths[column] = MAXIMUM(widths[column], strlen(row->cells.items[column]));
        }
    }
    ARRAY_EACH (row, table->rows) {
        enum ink ink = row->kind == ROW_STRONG ? INK_ACCENT : INK_PLAIN;
        ink = row->kind == ROW_HEADING ? INK_FAINT : ink;
        size_t used = 0;
        for (size_t column = 0; column < FIGURE_COLUMNS; column++) {
            const char *cell = row->cells.items[column];
            screen_write(screen, INK_PLAIN, widths[column] - strlen(cell), "");
            screen_write(screen, ink, strlen(cell) + COLUMN_GAP, cell);
            used += widths[column] + COLUMN_GAP;
        }
        write_name(screen, ink, used, row->cells.items[FIGURE_COLUMNS]);
    }
}

void report_diff_terminal(FILE *out, const struct diff_view *view, const struct terminal *terminal)
{
    const struct diff *diff = view->diff;
    size_t columns = terminal->columns > 0 ? (size_t)terminal->columns : SIZE_MAX;
    struct screen screen = {out, MAXIMUM(columns, LEAST_NAME_COLUMNS), terminal->colour, 0};
    write_sentence(&screen, INK_BOLD, diff_gate_sentence(diff));
    write_offences(&screen, &diff->gate);
    write_sentence(&screen, INK_BOLD, diff_verdict_sentence(diff));
    char *totals = diff_totals_ending(diff);
    screen_say(&screen, INK_PLAIN, 0, "Total %s%s", diff->type, totals);
    free(totals);
    write_sentence(&screen, INK_PLAIN, diff_mode_sentence(diff));
    if (diff->functions.count == 0) {
        return;
    }
    struct table table = diff_table(view);
    screen_end_line(&screen);
    write_table(&screen, &table);
    if (table.left_out > 0) {
        screen_say(&screen, INK_FAINT, 0, "... and %s more; --rows all shows them.",
                   figure_count((double)table.left_out).text);
    }
    screen_end_line(&screen);
    write_sentence(&screen, INK_FAINT, diff_legend_sentence(view));
    table_free(&table);
}
