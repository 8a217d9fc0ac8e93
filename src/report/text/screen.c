#include "report/text/screen.h"

#include <ctype.h>
#include <string.h>

#include "report/text/escape.h"
#include "report/text/utf8.h"

#define LEAST_COLUMNS 80
#define COLUMN_GAP 2
#define LEAST_NAME_COLUMNS 8

static size_t text_columns(const char *text)
{
    char *visible = escape_controls(text);
    size_t columns = utf8_columns(visible, strlen(visible));
    free(visible);
    return columns;
}

struct screen screen_for(FILE *out, const struct terminal *terminal, int most_columns)
{
    int columns = terminal->columns > 0 ? terminal->columns : most_columns;
    return (struct screen){out, CLAMP(columns, LEAST_COLUMNS, most_columns), terminal->colour, 0};
}

void screen_end_line(struct screen *screen)
{
    if (screen->out != NULL) {
        fputc('\n', screen->out);
    }
    screen->rows++;
}

void screen_write(struct screen *screen, enum ink ink, size_t width, const char *text)
{
    static const char *const codes[] = {[INK_BOLD] = "1", [INK_FAINT] = "2", [INK_ACCENT] = "1;36"};
    if (screen->out == NULL) {
        return;
    }
    char *visible = escape_controls(text);
    if (screen->colour && ink != INK_PLAIN && visible[0] != '\0') {
        fprintf(screen->out, "\x1b[%sm%s\x1b[0m", codes[ink], visible);
    } else {
        fputs(visible, screen->out);
    }
    size_t used = utf8_columns(visible, strlen(visible));
    fprintf(screen->out, "%*s", (int)(width - MINIMUM(used, width)), "");
    free(visible);
}

// The bytes that go on one line: whole words, unless the first is too long by itself.
static size_t line_length(const char *text, size_t columns)
{
    size_t length = utf8_fit(text, columns);
    if (text[length] == '\0') {
        return length;
    }
    const char *space = memrchr(text, ' ', length + 1);
    if (space != NULL && space > text && isdigit((unsigned char)space[-1])) {
        // A number stays with its unit.
        const char *earlier = memrchr(text, ' ', space - text);
        space = earlier != NULL ? earlier : space;
    }
    return space != NULL && space > text ? (size_t)(space - text) : length;
}

void screen_paragraph(struct screen *screen, enum ink ink, size_t indent, size_t most_rows,
                      const char *text)
{
    char *visible = escape_controls(text);
    const char *rest = visible;
    size_t columns = screen->columns - indent;
    for (size_t row = 0; row < most_rows && (row == 0 || *rest != '\0'); row++) {
        size_t length = line_length(rest, columns);
        bool cut = row + 1 == most_rows && rest[length] != '\0';
        if (cut) {
            length = line_length(rest, columns - 3);
        }
        char *line = memory_format("%.*s%s", (int)length, rest, cut ? "..." : "");
        screen_write(screen, INK_PLAIN, row > 0 ? indent : 0, "");
        screen_write(screen, ink, 0, line);
        screen_end_line(screen);
        free(line);
        rest += length + strspn(rest + length, " ");
    }
    free(visible);
}

void screen_say(struct screen *screen, enum ink ink, size_t indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    screen_write(screen, INK_PLAIN, indent, "");
    screen_paragraph(screen, ink, indent, SIZE_MAX, text);
    free(text);
}

static void row_write(struct screen *screen, const struct table_line *row, const size_t *widths)
{
    static const enum ink inks[] = {[ROW_HEADING] = INK_FAINT,
                                    [ROW_PLAIN] = INK_PLAIN,
                                    [ROW_STRONG] = INK_ACCENT,
                                    [ROW_ALARM] = INK_ACCENT};
    enum ink ink = inks[row->kind];
    char *name = escape_shortened(row->cells.items[0], widths[0]);
    screen_write(screen, ink, widths[0], name);
    free(name);
    for (size_t column = 1; column < row->cells.count; column++) {
        const char *cell = row->cells.items[column];
        bool remark = column + 1 == row->cells.count;
        if (!remark || cell[0] != '\0') {
            size_t padding = remark ? 0 : widths[column] - text_columns(cell);
            screen_write(screen, INK_PLAIN, COLUMN_GAP + padding, "");
            screen_write(screen, ink, 0, cell);
        }
    }
    screen_end_line(screen);
}

void screen_table(struct screen *screen, const struct table *table)
{
    if (table->rows.count == 0) {
        return;
    }
    size_t count = table->rows.items[0].cells.count;
    size_t *widths = NEW(size_t, count);
    size_t others = 0;
    for (size_t column = 0; column < count; column++) {
        ARRAY_EACH (row, table->rows) {
            size_t width = text_columns(row->cells.items[column]);
            widths[column] = MAXIMUM(widths[column], width);
        }
        others += column > 0 ? COLUMN_GAP + widths[column] : 0;
    }
    size_t room = MAXIMUM(screen->columns, others + LEAST_NAME_COLUMNS) - others;
    widths[0] = MINIMUM(widths[0], room);
    ARRAY_EACH (row, table->rows) {
        row_write(screen, row, widths);
    }
    free(widths);
}

void screen_take_table(struct screen *screen, struct table table)
{
    if (table.rows.count > 0) {
        screen_end_line(screen);
        screen_table(screen, &table);
    }
    table_free(&table);
}
