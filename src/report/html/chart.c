#include "report/html/chart.h"

#include <math.h>

#include "report/html/markup.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

// Paths are drawn in whole units on a square of this size.
#define CANVAS 10000

static double percent_x(const struct chart *chart, double x)
{
    return 100 * axis_position(&chart->x, x);
}

static double percent_y(const struct chart *chart, double y)
{
    return 100 * (1 - axis_position(&chart->y, y));
}

static long canvas_units(double percent)
{
    return lround(percent * CANVAS / 100);
}

// `attributes` is a literal.
static void label_write(FILE *out, const char *style, double x, double y, const char *attributes,
                        const char *text)
{
    fprintf(out, "<text class='%s' x='%.2f%%' y='%.2f%%' %s>", style, x, y, attributes);
    escape_write_html(out, text);
    fputs("</text>\n", out);
}

static void line_write(FILE *out, const char *style, double x1, double y1, double x2, double y2)
{
    fprintf(out, "<line class='%s' x1='%.2f%%' y1='%.2f%%' x2='%.2f%%' y2='%.2f%%'/>\n", style, x1,
            y1, x2, y2);
}

static struct short_text tick_text(double value, const char *unit)
{
    struct short_text number = value >= 1000 ? figure_count(value) : figure_size(value);
    return figure_format("%s%s", number.text, unit != NULL ? unit : "");
}

void chart_begin(const struct chart *chart, const char *description)
{
    FILE *out = chart->out;
    // The web page turns the pointer's place into a value by data-x.
    fprintf(out, "<div class='plot'><svg data-x='%s %.9g %.9g' role='img' aria-label='",
            chart->x.logarithmic ? "logarithmic" : "linear", chart->x.low, chart->x.high);
    escape_write_html(out, description);
    fputs("'>\n", out);
    for (size_t index = 0; index < chart->y.tick_count; index++) {
        double y = percent_y(chart, chart->y.ticks[index]);
        line_write(out, "grid", 0, y, 100, y);
        label_write(out, "tick", 0, y, "dx='-8' dy='4' text-anchor='end'",
                    tick_text(chart->y.ticks[index], chart->y_unit).text);
    }
    line_write(out, "axis", 0, 100, 100, 100);
    for (size_t index = 0; index < chart->x.tick_count; index++) {
        label_write(out, "tick", percent_x(chart, chart->x.ticks[index]), 100,
                    "dy='18' text-anchor='middle'", tick_text(chart->x.ticks[index], NULL).text);
    }
    label_write(out, "tick", 50, 100, "dy='36' text-anchor='middle'", chart->x_title);
}

void chart_end(const struct chart *chart)
{
    fputs("</svg></div>\n", chart->out);
}

static void path_begin(FILE *out, const char *style)
{
    fprintf(out, "<svg viewBox='0 0 %d %d' preserveAspectRatio='none'><path class='%s' d='", CANVAS,
            CANVAS, style);
}

static void path_end(FILE *out)
{
    fputs("'/></svg>\n", out);
}

void chart_path(const struct chart *chart, const char *style, const point_list *points)
{
    if (points->count < 2) {
        return;
    }
    path_begin(chart->out, style);
    ARRAY_EACH (point, *points) {
        fprintf(chart->out, "%c%ld %ld", point == points->items ? 'M' : 'L',
                canvas_units(percent_x(chart, point->x)), canvas_units(percent_y(chart, point->y)));
    }
    path_end(chart->out);
}

void chart_steps(const struct chart *chart, const char *style, const float *values, size_t count,
                 double step, bool grounded)
{
    if (count == 0) {
        return;
    }
    long level = canvas_units(percent_y(chart, grounded ? 0 : values[0]));
    path_begin(chart->out, style);
    fprintf(chart->out, "M0 %ld", level);
    for (size_t index = 0; index < count; index++) {
        long next = canvas_units(percent_y(chart, values[index]));
        if (next != level) {
            fprintf(chart->out, "H%ldV%ld", canvas_units(percent_x(chart, index * step)), next);
            level = next;
        }
    }
    fprintf(chart->out, "H%ld", canvas_units(percent_x(chart, count * step)));
    if (grounded) {
        fprintf(chart->out, "V%d", CANVAS);
    }
    path_end(chart->out);
}

void chart_dot(const struct chart *chart, const char *style, struct point at, const char *tooltip)
{
    fprintf(chart->out, "<circle class='%s' cx='%.2f%%' cy='%.2f%%' r='4'>", style,
            percent_x(chart, at.x), percent_y(chart, at.y));
    markup_element(chart->out, "title", "%s", tooltip);
    fputs("</circle>\n", chart->out);
}

void chart_segment(const struct chart *chart, const char *style, struct point from, struct point to)
{
    line_write(chart->out, style, percent_x(chart, from.x), percent_y(chart, from.y),
               percent_x(chart, to.x), percent_y(chart, to.y));
}

void chart_bar(const struct chart *chart, const char *style, struct point top, double width,
               const char *label, const char *tooltip)
{
    double left = percent_x(chart, top.x - width / 2);
    double right = percent_x(chart, top.x + width / 2);
    double y = percent_y(chart, top.y);
    fprintf(chart->out, "<rect class='%s' x='%.2f%%' y='%.2f%%' width='%.2f%%' height='%.2f%%'>",
            style, left, y, right - left, 100 - y);
    markup_element(chart->out, "title", "%s", tooltip);
    fputs("</rect>\n", chart->out);
    if (label != NULL) {
        label_write(chart->out, "value", (left + right) / 2, y, "dy='-6' text-anchor='middle'",
                    label);
    }
}

void chart_label(const struct chart *chart, const char *style, struct point at,
                 const char *attributes, const char *text)
{
    label_write(chart->out, style, percent_x(chart, at.x), percent_y(chart, at.y), attributes,
                text);
}

void chart_level(const struct chart *chart, const char *style, double y, const char *label)
{
    double level = percent_y(chart, y);
    line_write(chart->out, style, 0, level, 100, level);
    label_write(chart->out, style, 0, level, "dx='4' dy='-6'", label);
}

void chart_upright(const struct chart *chart, const char *style, double x, const char *label)
{
    double place = percent_x(chart, x);
    const char *attributes = place > 92  ? "dx='6' dy='-7' text-anchor='end'"
                             : place < 8 ? "dx='-6' dy='-7'"
                                         : "dy='-7' text-anchor='middle'";
    line_write(chart->out, style, place, 0, place, 100);
    label_write(chart->out, style, place, 0, attributes, label);
}

void chart_key(FILE *out, enum key_shape shape, const char *style, const char *label)
{
    static const char *const shapes[] = {
        [KEY_LINE] = "line x1='0' y1='6' x2='20' y2='6'",
        [KEY_AREA] = "rect width='20' height='12' rx='2'",
        [KEY_DOT] = "circle cx='14' cy='6' r='4'",
    };
    fprintf(out, "<li><svg width='20' height='12' aria-hidden='true'><%s class='%s'/></svg>",
            shapes[shape], style);
    escape_write_html(out, label);
    fputs("</li>\n", out);
}
