#include "report/tuning/words.h"

#define LABEL_COLUMNS 13
#define MOST_ROWS 5

// Takes over `text`.
static void paragraph_write(struct screen *screen, enum ink ink, const char *label, char *text)
{
    size_t indent = label[0] != '\0' ? LABEL_COLUMNS : 0;
    screen_write(screen, INK_FAINT, indent, label);
    screen_paragraph(screen, ink, indent, MOST_ROWS, text);
    free(text);
}

void report_tuning_terminal(struct screen *screen, const struct tuning *tuning)
{
    const struct gaps *gaps = tuning->gaps;
    paragraph_write(screen, INK_BOLD, "", words_headline(gaps));
    paragraph_write(screen, INK_FAINT, "", words_method(gaps));
    screen_take_table(screen, words_metrics_table(gaps));
    screen_take_table(screen, words_versions_table(tuning));
    screen_end_line(screen);
    paragraph_write(screen, INK_PLAIN, "Largest gap", words_largest_gap(gaps));
    paragraph_write(screen, INK_BOLD, "Next step", words_next_step(gaps));
}
