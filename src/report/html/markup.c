#include "report/html/markup.h"

#include <string.h>

#include "report/html/stylesheet.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

void markup_element(FILE *out, const char *tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    fprintf(out, "<%s>", tag);
    escape_write_html(out, text);
    fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
    free(text);
}

void markup_begin_page(FILE *out, const char *title)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
            "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
            "style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
            "<meta name='viewport' content='width=device-width, initial-scale=1'>\n",
            stylesheet_hash);
    markup_element(out, "title", "%s", title);
    fprintf(out, "<style>%s</style>\n</head>\n<body>\n<main>\n", stylesheet_text);
}

void markup_end_page(FILE *out)
{
    fputs("</main>\n</body>\n</html>\n", out);
}

void markup_begin_section(FILE *out, const char *id, const char *heading)
{
    fprintf(out, "<section id='%s'>\n", id);
    markup_element(out, "h2", "%s", heading);
}

void markup_end_section(FILE *out)
{
    fputs("</section>\n", out);
}

void markup_list(FILE *out, const note_list *notes)
{
    fputs("<ul>\n", out);
    ARRAY_EACH (note, *notes) {
        markup_element(out, "li", "%s", *note);
    }
    fputs("</ul>\n", out);
}

void markup_warnings(FILE *out, const note_list *warnings)
{
    if (warnings->count > 0) {
        fputs("<aside id='warnings'>\n", out);
        markup_element(out, "h2", "Warning%s", figure_plural(warnings->count));
        markup_list(out, warnings);
        fputs("</aside>\n", out);
    }
}

void markup_tile(FILE *out, const char *label, struct short_text value, char *detail)
{
    fputs("<div>", out);
    markup_element(out, "dt", "%s", label);
    markup_element(out, "dd class='figure'", "%s", value.text);
    markup_element(out, "dd", "%s", detail);
    fputs("</div>\n", out);
    free(detail);
}

void markup_table(FILE *out, const struct table *table)
{
    static const char *const openings[] = {
        [ROW_HEADING] = "<tr>",
        [ROW_PLAIN] = "<tr>",
        [ROW_STRONG] = "<tr class='strong'>",
        [ROW_ALARM] = "<tr class='alarm'>",
    };
    if (table->rows.count == 0) {
        return;
    }
    // A narrow window scrolls the table, and the keyboard must be able to as well.
    fputs("<div class='scroll' tabindex='0'><table>\n", out);
    ARRAY_EACH (row, table->rows) {
        fputs(openings[row->kind], out);
        ARRAY_EACH (cell, row->cells) {
            bool heads = row->kind == ROW_HEADING && **cell != '\0';
            markup_element(out, heads ? "th scope='col'" : "td", "%s", *cell);
        }
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
}
