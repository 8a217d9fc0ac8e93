// Lays out text for a terminal, and counts the rows that it takes. It escapes all that it is given.
#pragma once

#include <stdio.h>

#include "report/text/table.h"

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_FAINT,
    INK_ACCENT,
};

struct terminal {
    int columns; // 0 when unknown
    bool colour;
};

struct screen {
    FILE *out; // NULL: only count
    size_t columns;
    bool colour;
    size_t rows;
};

#define PROSE_COLUMNS 100

// As wide as the terminal, from 80 columns up to the most. Where that is unknown, the most.
struct screen screen_for(FILE *out, const struct terminal *terminal, int most_columns);

void screen_end_line(struct screen *screen);

// Writes within the present line, padded with spaces to `width`.
void screen_write(struct screen *screen, enum ink ink, size_t width, const char *text);

// Wraps text to the screen, `indent` columns in. The caller has already filled the first indent.
// What doesn't fit in `most_rows` gives way to "...".
void screen_paragraph(struct screen *screen, enum ink ink, size_t indent, size_t most_rows,
                      const char *text);

// The same for formatted text of any length, with every line indented.
void screen_say(struct screen *screen, enum ink ink, size_t indent, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// The first column is shortened as far as needed to fit.
void screen_table(struct screen *screen, const struct table *table);

// An empty line and the table, unless it has no rows. Takes over the table.
void screen_take_table(struct screen *screen, struct table table);
