// What the recording shows: usage over time, cores active at once, and the stacks in the bursts.
#include "report/forecast/names.h"
#include "report/forecast/page/sections.h"
#include "report/html/chart.h"
#include "report/html/markup.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

#define TITLE_COLUMNS 72
#define FUNCTION_COLUMNS 160
#define MOST_LABELLED_BARS 5
#define CALLERS_IN_SUMMARY 3

// After the first few stacks, one with a smaller share than this is mostly sampling noise.
#define LEAST_STACKS 4
#define LEAST_STACK_SHARE 0.01

void section_usage(FILE *out, const struct view *view)
{
    static const char *const styles[] = {"fine", "medium", "coarse"};
    const struct recorded *recorded = &view->forecast->recorded;
    const struct usage_series *fine = &recorded->usage[0];
    if (fine->cores.count == 0) {
        return;
    }
    markup_begin_section(out, "usage", "The bursts that averages hide");
    markup_element(out, "p",
                   "The same usage%s, averaged three ways. Over %s it peaks at %.2f cores; a "
                   "dashboard that averages over %s shows %.2f at most.",
                   recorded->instances > 1 ? " of the busiest instance" : "",
                   figure_seconds(fine->resolution_seconds).text, fine->peak,
                   figure_seconds(recorded->usage[2].resolution_seconds).text,
                   recorded->usage[2].peak);
    fputs("<ul class='legend'>\n", out);
    for (size_t index = 0; index < COUNT_OF(styles); index++) {
        const struct usage_series *series = &recorded->usage[index];
        char *label = memory_format("Cores used, %s average",
                                    figure_seconds(series->resolution_seconds).text);
        chart_key(out, index == 0 ? KEY_AREA : KEY_LINE, styles[index], label);
        free(label);
    }
    if (view->advised != NULL) {
        chart_key(out, KEY_LINE, "advice", "Advised limit");
    }
    fputs("</ul>\n<figure class='wide'>\n", out);

    double limit = view->advised != NULL ? view->advised->cores : 0;
    struct chart chart = {out, axis_between(0, fine->cores.count * fine->step_seconds, 0),
                          axis_from_zero(MAXIMUM(fine->peak * 0.999, limit)), "seconds", ""};
    chart_begin(&chart, "Cores in use over time, at three resolutions.");
    for (size_t index = 0; index < COUNT_OF(styles); index++) {
        const struct usage_series *series = &recorded->usage[index];
        chart_steps(&chart, styles[index], series->cores.items, series->cores.count,
                    series->step_seconds, index == 0);
    }
    if (view->advised != NULL) {
        chart_level(&chart, "advice", limit, "");
    }
    chart_end(&chart);
    fputs("</figure>\n", out);
    if (fine->step_seconds > 1.5 * fine->resolution_seconds) {
        markup_element(out, "p class='note'", "Each step is %s wide, and shows its highest value.",
                       figure_seconds(fine->step_seconds).text);
    }
    markup_end_section(out);
}

// `rows` is the same for every histogram, so that they can be compared.
static void histogram_figure(FILE *out, const char *name, const histogram *seconds, size_t rows)
{
    double total = 0;
    double tallest = 0;
    ARRAY_EACH (row, *seconds) {
        total += *row;
        tallest = MAXIMUM(tallest, *row);
    }
    char *title = escape_shortened(name, TITLE_COLUMNS);
    fputs("<figure><figcaption>", out);
    markup_element(out, "b", "%s", title);
    markup_element(out, "span", "share of %s", figure_seconds(total).text);
    fputs("</figcaption>\n", out);
    free(title);

    // Spread over many cores, every share is small.
    bool few = rows <= MOST_LABELLED_BARS;
    struct axis shares =
        few || total <= 0 ? axis_between(0, 100, 50) : axis_from_zero(100 * tallest / total);
    struct chart chart = {out, axis_between(-0.5, rows - 0.5, 1), shares, "cores active", "%"};
    chart_begin(&chart, "The share of time with each number of cores active.");
    for (size_t cores = 0; cores < seconds->count; cores++) {
        if (!(seconds->items[cores] > 0)) {
            continue;
        }
        double share = seconds->items[cores] / total;
        struct short_text label = figure_share(share);
        char *tooltip = memory_format("%s active: %s, %s", figure_cores(cores).text, label.text,
                                      figure_seconds(seconds->items[cores]).text);
        chart_bar(&chart, cores == 0 ? "bar idle" : "bar", (struct point){cores, 100 * share}, 0.64,
                  few ? label.text : NULL, tooltip);
        free(tooltip);
    }
    chart_end(&chart);
    fputs("</figure>\n", out);
}

void section_concurrency(FILE *out, const struct view *view)
{
    const struct recorded *recorded = &view->forecast->recorded;
    const struct forecast_options *options = &view->forecast->options;
    size_t charted = MINIMUM(view->endpoints.count, MOST_ENDPOINT_CHARTS);
    size_t rows = MAXIMUM(recorded->concurrency.count, 2);
    ARRAY_EACH (endpoint, recorded->endpoints) {
        rows = MAXIMUM(rows, endpoint->concurrency.count);
    }

    markup_begin_section(out, "concurrency", "Cores active at once");
    markup_element(out, "p", "How much of the time the service kept each number of cores busy.%s",
                   charted > 0 ? " For an endpoint, only the time that it was on a CPU counts."
                               : "");
    fputs("<div class='charts small'>\n", out);
    histogram_figure(out, "Whole service", &recorded->concurrency, rows);
    for (size_t index = 0; index < charted; index++) {
        const struct recorded_endpoint *endpoint =
            &recorded->endpoints.items[view->endpoints.items[index]];
        histogram_figure(out, endpoint->name, &endpoint->concurrency, rows);
    }
    fputs("</div>\n", out);
    if (recorded->windows.count > 1) {
        markup_element(out, "p class='note'", "The whole service is the %s of %zu windows of %s.",
                       aggregate_name(options->aggregate), recorded->windows.count,
                       figure_seconds((double)options->window / SECOND).text);
    }
    markup_end_section(out);
}

static void function_write(FILE *out, const char *tag, const char *function)
{
    char *name = escape_shortened(function, FUNCTION_COLUMNS);
    markup_element(out, tag, "%s", name);
    free(name);
}

static void meter_write(FILE *out, const char *style, const char *meaning, double share,
                        double most)
{
    fprintf(out,
            "<svg role='img' aria-label='%s'><rect class='%s' width='%.1f%%' height='100%%' "
            "rx='2'/></svg>",
            meaning, style, most > 0 ? 100 * share / most : 0);
    markup_element(out, "span", "%s", figure_share(share).text);
}

static void stack_write(FILE *out, const struct burst_stack *stack, double most)
{
    size_t depth = stack->functions.count;
    fputs("<li><details><summary>", out);
    function_write(out, "b", depth > 0 ? stack->functions.items[0] : "(no stack)");
    for (size_t index = 1; index < MINIMUM(depth, 1 + CALLERS_IN_SUMMARY); index++) {
        function_write(out, "span", stack->functions.items[index]);
    }
    fputs("</summary><ol>\n", out);
    ARRAY_EACH (function, stack->functions) {
        markup_element(out, "li", "%s", *function);
    }
    fputs("</ol></details><div class='meters'>", out);
    meter_write(out, "bar", "in bursts", stack->burst_share, most);
    meter_write(out, "bar idle", "at other times", stack->calm_share, most);
    fputs("</div></li>\n", out);
}

void section_stacks(FILE *out, const struct view *view)
{
    const struct recorded *recorded = &view->forecast->recorded;
    markup_begin_section(out, "stacks", "What runs in the bursts");
    if (recorded->burst_stacks.count == 0) {
        markup_element(out, "p", "No stack was sampled during a burst.");
        markup_end_section(out);
        return;
    }
    markup_element(out, "p",
                   "A burst is 100 ms that used more than %.2f cores. Making these stacks cheaper, "
                   "or spreading them out, is what would allow a smaller limit.",
                   recorded->burst_cores);
    fputs("<ul class='legend'>\n", out);
    chart_key(out, KEY_AREA, "bar", "Share of samples in bursts");
    chart_key(out, KEY_AREA, "bar idle", "At other times");
    fputs("</ul>\n<ul class='stacks'>\n", out);
    double most = 0;
    ARRAY_EACH (stack, recorded->burst_stacks) {
        most = MAXIMUM(most, MAXIMUM(stack->burst_share, stack->calm_share));
    }
    ARRAY_EACH (stack, recorded->burst_stacks) {
        if (stack - recorded->burst_stacks.items < LEAST_STACKS ||
            stack->burst_share >= LEAST_STACK_SHARE) {
            stack_write(out, stack, most);
        }
    }
    fputs("</ul>\n", out);
    markup_end_section(out);
}
