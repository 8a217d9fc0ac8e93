// The runs as a table, the last one's losses in words, and the estimates.
#include "report/text/figures.h"
#include "report/text/screen.h"
#include "report/tuning/scaling.h"

#define LOSS_INDENT 19
#define MOST_ROWS 8
#define SHOWN_SHARE 0.01
#define SHOWN_GAIN 0.03
#define SMALL_SHORTFALL 0.1

static const char *const titles[CAUSE_COUNT] = {"imbalance", "noise", "kernel", "added work",
                                                "unexplained"};

static void headline_write(struct screen *screen, const struct scaling *scaling)
{
    const struct ledger *first = scaling->runs.items[0].ledger;
    const struct scaling_run *last = &ARRAY_LAST(scaling->runs);
    struct short_text verdict =
        last->shortfall < SMALL_SHORTFALL
            ? figure_format("It scales well")
            : figure_format("Largest loss: %s", titles[last->losses[0].cause]);
    if (scaling->reference_seconds < (1 - SMALL_SHORTFALL) * first->seconds) {
        screen_say(screen, INK_BOLD, 0,
                   "On %d cores it ran %.2f times as fast as on %d, but the machine was busy. "
                   "Against a quiet run that is an estimated %.2f, of an expected %.2f. %s.",
                   last->ledger->cores, first->seconds / last->ledger->seconds, first->cores,
                   last->speedup, last->expected_speedup, verdict.text);
    } else {
        screen_say(screen, INK_BOLD, 0,
                   "On %d cores it runs %.2f times as fast as on %d, of an expected %.2f. %s.",
                   last->ledger->cores, last->speedup, first->cores, last->expected_speedup,
                   verdict.text);
    }
}

static void runs_write(struct screen *screen, const struct scaling *scaling)
{
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Cores", "time", "speed-up", "expected");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        table_add_cell(&table, "%s", cause == CAUSE_MORE_WORK ? "work" : titles[cause]);
    }
    table_add_cell(&table, "%s", "");
    ARRAY_EACH (run, scaling->runs) {
        double shares[CAUSE_COUNT] = {0};
        for (size_t index = 0; index < CAUSE_COUNT; index++) {
            shares[run->losses[index].cause] = run->losses[index].share;
        }
        table_add_row(&table, ROW_PLAIN);
        table_add_cell(&table, "%d", run->ledger->cores);
        table_add_cell(&table, "%s", figure_seconds(run->ledger->seconds).text);
        table_add_cell(&table, "%.2f", run->speedup);
        table_add_cell(&table, "%.2f", run->expected_speedup);
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
            table_add_cell(&table, "%s",
                           run == scaling->runs.items ? "-" : figure_share(shares[cause]).text);
        }
        table_add_cell(&table, "%s", "");
    }
    screen_table(screen, &table);
    table_free(&table);
    screen_say(screen, INK_FAINT, 0,
               "Measured: the median of %zu run%s. Speed-ups are against %s, the "
               "first row less its noise. Losses are shares of the expected "
               "speed-up; the times below are summed over cores.",
               scaling->repeats, figure_plural(scaling->repeats),
               figure_seconds(scaling->reference_seconds).text);
}

static void losses_write(struct screen *screen, const struct scaling_run *run)
{
    for (size_t index = 0; index < CAUSE_COUNT; index++) {
        const struct scaling_loss *loss = &run->losses[index];
        if (loss->share >= SHOWN_SHARE) {
            struct short_text label =
                figure_format("%4s %s", figure_share(loss->share).text, titles[loss->cause]);
            screen_write(screen, index == 0 ? INK_ACCENT : INK_PLAIN, LOSS_INDENT, label.text);
            char *detail = scaling_loss_describe(run, loss);
            screen_paragraph(screen, INK_PLAIN, LOSS_INDENT, MOST_ROWS, detail);
            free(detail);
        }
    }
    if (run->gain >= SHOWN_GAIN) {
        screen_say(screen, INK_PLAIN, 0,
                   "Other parts took less time than expected, by chance or as data fits in "
                   "more caches. That gain, %s, is taken off the losses.",
                   figure_share(run->gain).text);
    }
}

static void estimates_write(struct screen *screen, const struct scaling *scaling)
{
    screen_paragraph(screen, INK_BOLD, 0, MOST_ROWS,
                     "Estimated, not run: on a quiet machine, if memory keeps up");
    ARRAY_EACH (estimate, scaling->estimates) {
        screen_say(screen, INK_PLAIN, 0, "%4d cores: %.1f times as fast (%.1f to %.1f)",
                   estimate->cores, estimate->speedup, estimate->low, estimate->high);
    }
}

void report_scaling_terminal(FILE *out, const struct scaling *scaling,
                             const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, PROSE_COLUMNS);
    const struct scaling_run *last = &ARRAY_LAST(scaling->runs);
    headline_write(&screen, scaling);
    screen_end_line(&screen);
    runs_write(&screen, scaling);
    screen_end_line(&screen);
    size_t rows = screen.rows;
    losses_write(&screen, last);
    if (screen.rows > rows) {
        screen_end_line(&screen);
    }
    estimates_write(&screen, scaling);
}
