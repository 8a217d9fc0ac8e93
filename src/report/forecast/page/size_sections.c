// Latency, throttling and impact against the number of cores.
#include <math.h>

#include "report/forecast/forecast_tables.h"
#include "report/forecast/page/sections.h"
#include "report/html/chart.h"
#include "report/html/markup.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

// An axis turns logarithmic when its values span more than this.
#define CORES_RATIO 16
#define LATENCY_RATIO 8
#define TITLE_COLUMNS 72

// The same on every chart, so that they can be compared.
static struct axis cores_axis(const struct view *view)
{
    struct extent extent = {0};
    extent_add(&extent, view->forecast->recorded.cores);
    ARRAY_EACH (size, view->sizes) {
        extent_add(&extent, (*size)->cores);
    }
    if (view->usage_pick != NULL) {
        extent_add(&extent, view->usage_pick->cores);
    }
    return axis_around(extent, CORES_RATIO, false);
}

static void advice_draw(const struct chart *chart, const struct view *view)
{
    if (view->advised != NULL) {
        char *label = memory_format("advised: %s", figure_size(view->advised->cores).text);
        chart_upright(chart, "advice", view->advised->cores, label);
        free(label);
    }
}

// One latency chart's subject.
struct curve {
    const struct view *view;
    size_t endpoint;
    enum statistic statistic;
};

static struct axis latency_axis(const struct curve *curve, const struct goal_line *goal)
{
    const struct view *view = curve->view;
    struct extent extent = {0};
    ARRAY_EACH (size, view->sizes) {
        const struct latency *latency = view_forecast(view, *size, curve->endpoint);
        if (latency->known) {
            extent_add(&extent, latency->low[curve->statistic]);
            extent_add(&extent, latency->high[curve->statistic]);
        }
    }
    const struct latency *dots[] = {view_measured(view, curve->endpoint),
                                    view_forecast(view, view->usage_pick, curve->endpoint)};
    for (size_t index = 0; index < COUNT_OF(dots); index++) {
        if (dots[index]->known) {
            extent_add(&extent, dots[index]->value[curve->statistic]);
        }
    }
    if (goal != NULL) {
        extent_add(&extent, goal->milliseconds);
    }
    // Added delay goes down to nothing, which a logarithmic axis can't show.
    return view->has_latency ? axis_around(extent, LATENCY_RATIO, true)
                             : axis_from_zero(extent.high);
}

static void band_draw(const struct chart *chart, const struct curve *curve)
{
    point_list middle = {0};
    point_list outline = {0};
    point_list lows = {0};
    ARRAY_EACH (size, curve->view->sizes) {
        const struct latency *latency = view_forecast(curve->view, *size, curve->endpoint);
        if (latency->known) {
            ARRAY_PUSH(middle, (struct point){(*size)->cores, latency->value[curve->statistic]});
            ARRAY_PUSH(outline, (struct point){(*size)->cores, latency->high[curve->statistic]});
            ARRAY_PUSH(lows, (struct point){(*size)->cores, latency->low[curve->statistic]});
        }
    }
    if (lows.count == 1) {
        chart_segment(chart, "whisker", lows.items[0], outline.items[0]);
    }
    for (size_t index = lows.count; index > 0; index--) {
        ARRAY_PUSH(outline, lows.items[index - 1]);
    }
    chart_path(chart, "band", &outline);
    chart_path(chart, "forecast", &middle);
    ARRAY_FREE(middle);
    ARRAY_FREE(outline);
    ARRAY_FREE(lows);
}

static void size_draw(const struct chart *chart, const struct curve *curve,
                      const struct candidate *size, const char *style)
{
    const struct latency *latency = view_forecast(curve->view, size, curve->endpoint);
    if (!latency->known) {
        return;
    }
    enum statistic statistic = curve->statistic;
    char *tooltip =
        memory_format("%s: %s (%s)%s", figure_cores(size->cores).text,
                      figure_milliseconds(latency->value[statistic]).text,
                      figure_range(latency->low[statistic], latency->high[statistic]).text,
                      size->overloaded ? ", overloaded" : "");
    chart_dot(chart, style, (struct point){size->cores, latency->value[statistic]}, tooltip);
    free(tooltip);
}

static void dots_draw(const struct chart *chart, const struct curve *curve)
{
    const struct view *view = curve->view;
    ARRAY_EACH (size, view->sizes) {
        size_draw(chart, curve, *size, (*size)->overloaded ? "dot overloaded" : "dot");
    }
    if (view->usage_pick != NULL) {
        size_draw(chart, curve, view->usage_pick, "rule");
    }
    const struct latency *today = view_measured(view, curve->endpoint);
    if (today->known) {
        struct point at = {view->forecast->recorded.cores, today->value[curve->statistic]};
        char *tooltip =
            memory_format("%s today: %s", view->estimates_today ? "Estimated" : "Measured",
                          figure_milliseconds(at.y).text);
        chart_dot(chart, "today", at, tooltip);
        free(tooltip);
    }
}

static void latency_figure(FILE *out, const struct curve *curve)
{
    const struct view *view = curve->view;
    const struct recorded *recorded = &view->forecast->recorded;
    const struct goal_line *goal = view_goal(view, curve->endpoint, curve->statistic);
    struct chart chart = {out, cores_axis(view), latency_axis(curve, goal), "cores", ""};

    const char *name = view->has_latency ? "All requests" : "Added delay";
    size_t requests = recorded->requests;
    if (curve->endpoint != VIEW_OVERALL) {
        name = recorded->endpoints.items[curve->endpoint].name;
        requests = recorded->endpoints.items[curve->endpoint].requests;
    }
    char *title = escape_shortened(name, TITLE_COLUMNS);
    char *count =
        memory_format(", %s request%s", figure_count(requests).text, figure_plural(requests));
    fputs("<figure><figcaption>", out);
    markup_element(out, "b", "%s", title);
    markup_element(out, "span", "%s in ms%s%s", statistic_name(curve->statistic),
                   chart.y.logarithmic ? ", log scale" : "", view->has_latency ? count : "");
    fputs("</figcaption>\n", out);

    chart_begin(&chart, "Milliseconds against cores. The tables give the figures.");
    advice_draw(&chart, view);
    band_draw(&chart, curve);
    if (goal != NULL) {
        char *label = memory_format("goal: %s", figure_milliseconds(goal->milliseconds).text);
        chart_level(&chart, "goal", goal->milliseconds, label);
        free(label);
    }
    dots_draw(&chart, curve);
    chart_end(&chart);
    fputs("</figure>\n", out);
    free(count);
    free(title);
}

static void latency_legend(FILE *out, const struct view *view)
{
    bool overloaded = false;
    ARRAY_EACH (size, view->sizes) {
        overloaded = overloaded || (*size)->overloaded;
    }
    fputs("<ul class='legend'>\n", out);
    chart_key(out, KEY_DOT, "dot", "Forecast");
    chart_key(out, KEY_AREA, "band", "90% interval");
    if (view->has_latency) {
        chart_key(out, KEY_LINE, "goal", "Goal");
        chart_key(out, KEY_DOT, "today",
                  view->estimates_today ? "Estimated today" : "Measured today");
    }
    if (view->usage_pick != NULL) {
        chart_key(out, KEY_DOT, "rule", "The usage rule's pick, from averages alone");
    }
    if (overloaded) {
        chart_key(out, KEY_DOT, "dot overloaded", "Overloaded: the backlog keeps growing");
    }
    fputs("</ul>\n", out);
}

// A chart for each statistic that a goal names, or else one.
static void endpoint_figures(FILE *out, const struct view *view, size_t endpoint)
{
    enum statistic usual = view_statistic(view, endpoint);
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        if (statistic == usual || view_goal(view, endpoint, statistic) != NULL) {
            latency_figure(out, &(struct curve){view, endpoint, statistic});
        }
    }
}

static bool has_relative_goal(const struct view *view)
{
    ARRAY_EACH (line, view->forecast->advice.goal_lines) {
        if (line->goal->relative) {
            return true;
        }
    }
    return false;
}

void section_latency(FILE *out, const struct view *view)
{
    if (view->has_latency) {
        markup_begin_section(out, "latency", "What each size does to latency");
        markup_element(out, "p",
                       "The recorded requests, replayed at each size. A real run should land "
                       "inside the band nine times in ten.");
    } else {
        markup_begin_section(out, "latency", "The delay that each size adds");
        markup_element(out, "p",
                       "Without spans there are no requests to time. This is how much longer a "
                       "thread would take over one burst of work, because it waits for a CPU.");
    }
    size_t charted = MINIMUM(view->endpoints.count, MOST_ENDPOINT_CHARTS);
    latency_legend(out, view);
    fputs("<div class='charts'>\n", out);
    for (size_t index = 0; index < charted; index++) {
        endpoint_figures(out, view, view->endpoints.items[index]);
    }
    if (charted != 1) {
        latency_figure(out, &(struct curve){view, VIEW_OVERALL, view->statistic});
    }
    fputs("</div>\n", out);
    if (has_relative_goal(view)) {
        markup_element(out, "p class='note'",
                       "A goal relative to today compares both sizes on the same traffic. The band "
                       "also holds the variation from run to run, which today's size has too, so "
                       "it can cross the line at a size that meets the goal.");
    }
    if (charted < view->endpoints.count) {
        markup_element(out, "p class='note'", "The charts show %zu of the %s endpoints.", charted,
                       figure_count(view->endpoints.count).text);
    }
    markup_end_section(out);
}

void section_endpoints(FILE *out, const struct view *view)
{
    struct table table = endpoints_table(view, SIZE_MAX, true);
    if (table.rows.count == 0) {
        return;
    }
    char *heading = memory_format("Each endpoint at %s", figure_cores(view->featured->cores).text);
    markup_begin_section(out, "endpoints", heading);
    markup_table(out, &table);
    markup_element(out, "p class='note'",
                   "Today is %s, and the new size is a forecast. The goal is held against what the "
                   "latency could reach, at the forecast's cautious end. Impacted is the share of "
                   "the endpoint's time in which the service kept more cores busy than this.",
                   view->estimates_today ? "estimated" : "measured");
    markup_end_section(out);
    table_free(&table);
    free(heading);
}

static double size_percent(const struct candidate *size, bool throttled)
{
    return 100 * (throttled ? size->throttled_share : size->impacted_share);
}

// Cores are active in whole numbers, so the impacted share changes only at a whole size.
static void staircase_draw(const struct chart *chart, const point_list *points)
{
    point_list stairs = {0};
    ARRAY_EACH (point, *points) {
        if (point > points->items && floor(point[-1].x) == floor(point->x) + 1) {
            ARRAY_PUSH(stairs, (struct point){floor(point[-1].x), point[-1].y});
            ARRAY_PUSH(stairs, (struct point){floor(point[-1].x), point->y});
        }
        ARRAY_PUSH(stairs, *point);
    }
    chart_path(chart, "forecast", &stairs);
    ARRAY_FREE(stairs);
}

static void share_figure(FILE *out, const struct view *view, bool throttled)
{
    const char *title = throttled ? "Throttled" : "Impacted";
    point_list points = {0};
    struct extent extent = {0};
    extent_add(&extent, 1);
    ARRAY_EACH (size, view->sizes) {
        ARRAY_PUSH(points, (struct point){(*size)->cores, size_percent(*size, throttled)});
        extent_add(&extent, size_percent(*size, throttled));
    }
    fputs("<figure><figcaption>", out);
    markup_element(out, "b", "%s", title);
    markup_element(out, "span", "%s",
                   throttled ? "100 ms periods in which the quota runs out"
                             : "time with more cores active than this");
    fputs("</figcaption>\n", out);

    struct chart chart = {out, cores_axis(view), axis_from_zero(extent.high), "cores", "%"};
    chart_begin(&chart, "A share against cores. The table gives the figures.");
    advice_draw(&chart, view);
    if (throttled) {
        chart_path(&chart, "forecast", &points);
    } else {
        staircase_draw(&chart, &points);
    }
    ARRAY_EACH (point, points) {
        char *tooltip =
            memory_format("%s: %s", figure_cores(point->x).text, figure_share(point->y / 100).text);
        chart_dot(&chart, "dot", *point, tooltip);
        free(tooltip);
    }
    chart_end(&chart);
    fputs("</figure>\n", out);
    ARRAY_FREE(points);
}

void section_sizes(FILE *out, const struct view *view)
{
    bool quota = view->forecast->options.limit_kind == LIMIT_QUOTA;
    markup_begin_section(out, "sizes", "How often each size gets in the way");
    markup_element(out, "p", "%s",
                   quota ? "A quota stops every thread once it is spent, until the next period "
                           "starts. The throttled share is what cpu.stat would show."
                         : "A cpuset never throttles. Threads queue whenever more of them want to "
                           "run than it has cores.");
    fputs("<div class='charts'>\n", out);
    if (quota) {
        share_figure(out, view, true);
    }
    share_figure(out, view, false);
    fputs("</div>\n", out);
    struct table table = sizes_table(view, SIZE_MAX);
    markup_table(out, &table);
    table_free(&table);
    markup_end_section(out);
}
