#include "report/tuning/roofline.h"

#include <math.h>
#include <string.h>

#include "report/html/chart.h"
#include "report/html/markup.h"
#include "report/text/figures.h"
#include "report/tuning/words.h"

#define MOST_MARKS (2 * MEASUREMENT_MOST_LEVELS)
#define SAME_INTENSITY 1.15
#define LEAST_LABEL_DISTANCE 0.045 // of the chart's height

// An expected intensity.
struct mark {
    double intensity;
    struct short_text label;
};

struct roofline {
    const struct gaps *gaps;
    struct chart chart;
    size_t level; // whose intensity places the versions
    double peak;
    double all_peak; // of all cores
    struct mark marks[MOST_MARKS];
    size_t mark_count;
};

// The last that the data doesn't fit: beyond it, all versions look alike.
static size_t level_choose(const struct optimum *optimum)
{
    size_t level = 0;
    while (level + 1 < optimum->level_count && !optimum->levels[level + 1].fits) {
        level++;
    }
    return level;
}

static void mark_add(struct roofline *roofline, double intensity, const char *words,
                     const char *level)
{
    for (size_t index = 0; index < roofline->mark_count; index++) {
        if (fabs(log(roofline->marks[index].intensity / intensity)) < log(SAME_INTENSITY)) {
            return;
        }
    }
    struct mark *mark = &roofline->marks[roofline->mark_count++];
    mark->intensity = intensity;
    mark->label = figure_format("%s%s", words, level);
}

static int mark_compare(const void *left, const void *right)
{
    return ORDER(((const struct mark *)left)->intensity, ((const struct mark *)right)->intensity);
}

static void marks_find(struct roofline *roofline)
{
    const struct optimum *optimum = &roofline->gaps->optimum;
    for (size_t index = 0; index < optimum->level_count; index++) {
        const struct optimum_level *level = &optimum->levels[index];
        double per_miss = optimum->flops / level->line_bytes;
        mark_add(roofline, per_miss / level->ordered_misses,
                 level->fits      ? "fits "
                 : optimum->tiled ? "as tiled"
                                  : "untiled",
                 level->fits ? level->name : "");
        mark_add(roofline, per_miss / level->least_misses, "tiled ", level->name);
    }
    qsort(roofline->marks, roofline->mark_count, sizeof *roofline->marks, mark_compare);
}

static struct point version_point(const struct roofline *roofline, const struct version *version)
{
    return (struct point){version->intensities[roofline->level],
                          version->flops / version->seconds / 1e9};
}

static void axes_choose(struct roofline *roofline, const version_list *versions)
{
    const struct machine *machine = &roofline->gaps->machine;
    double memory = machine_memory(machine)->bandwidth_gb_s;
    struct extent x = {0};
    struct extent y = {0};
    extent_add(&x, roofline->peak / machine->levels[0].bandwidth_gb_s / 4);
    extent_add(&x, roofline->peak / memory * 4);
    for (size_t index = 0; index < roofline->mark_count; index++) {
        extent_add(&x, roofline->marks[index].intensity);
        extent_add(&x, roofline->marks[index].intensity * 2); // room for the peaks' labels
    }
    ARRAY_EACH (version, *versions) {
        struct point point = version_point(roofline, version);
        // One with next to no misses stays at the edge.
        extent_add(&x, point.x > 0 ? fmin(point.x, 4 * x.high) : NAN);
        extent_add(&y, point.y > 0 ? point.y : NAN);
    }
    roofline->chart.x = axis_around(x, 1, false);
    extent_add(&y, roofline->all_peak);
    extent_add(&y, memory * roofline->chart.x.low);
    roofline->chart.y = axis_around(y, 1, false);
}

// Draws it from where the fastest level reaches it. Returns where its label went.
static double ceiling_write(const struct roofline *roofline, const char *style, const char *name,
                            double gflops, double label_above)
{
    const struct chart *chart = &roofline->chart;
    struct point start = {gflops / roofline->gaps->machine.levels[0].bandwidth_gb_s, gflops};
    struct point end = {chart->x.high, gflops};
    chart_segment(chart, style, start, end);
    double position = axis_position(&chart->y, gflops);
    if (label_above - position < LEAST_LABEL_DISTANCE) {
        return label_above;
    }
    char *label = memory_format("%s %s", name, figure_number(gflops).text);
    chart_label(chart, "ceiling", end, "dy='-5' text-anchor='end'", label);
    free(label);
    return position;
}

static void roofs_write(const struct roofline *roofline)
{
    const struct gaps *gaps = roofline->gaps;
    const struct chart *chart = &roofline->chart;
    char names[MACHINE_MOST_LEVELS * (sizeof gaps->machine.levels->name + 2)] = "";
    for (size_t index = 0; index < gaps->machine.level_count; index++) {
        const struct machine_level *level = &gaps->machine.levels[index];
        struct point start = {chart->x.low, chart->x.low * level->bandwidth_gb_s};
        chart_segment(
            chart, index == gaps->levels[roofline->level].source ? "roof binding" : "roof", start,
            (struct point){roofline->peak / level->bandwidth_gb_s, roofline->peak});
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used > 0 ? ", " : "", level->name);
        // A label hangs below its slope, so slopes without room between them share one.
        if (index + 1 == gaps->machine.level_count ||
            axis_position(&chart->y, start.y) -
                    axis_position(&chart->y, chart->x.low * level[1].bandwidth_gb_s) >=
                LEAST_LABEL_DISTANCE) {
            chart_label(chart, "ceiling", start, "dx='4' dy='12'", names);
            names[0] = '\0';
        }
    }
    double label = INFINITY;
    if (gaps->cores.expected > 1) {
        label = ceiling_write(roofline, "roof", figure_cores(gaps->cores.expected).text,
                              roofline->all_peak, label);
    }
    for (size_t index = gaps->machine.peak_count; index-- > 0;) {
        const struct machine_peak *peak = &gaps->machine.peaks[index];
        double gflops = gaps->optimum.single ? peak->single_gflops : peak->double_gflops;
        label = ceiling_write(roofline, gflops == roofline->peak ? "roof binding" : "roof",
                              peak->name, gflops, label);
    }
}

static void marks_write(const struct roofline *roofline)
{
    // Neighbours take turns between two rows.
    static const char *const places[] = {"dy='-7' text-anchor='middle'",
                                         "dy='-22' text-anchor='middle'"};
    const struct chart *chart = &roofline->chart;
    for (size_t index = 0; index < roofline->mark_count; index++) {
        const struct mark *mark = &roofline->marks[index];
        struct point top = {mark->intensity, chart->y.high};
        chart_segment(chart, "goal", (struct point){mark->intensity, chart->y.low}, top);
        chart_label(chart, "goal", top, places[index % 2], mark->label.text);
    }
}

// Returns how many have no intensity, and so no place.
static size_t versions_write(const struct roofline *roofline, const version_list *versions)
{
    const struct chart *chart = &roofline->chart;
    point_list points = {0};
    ARRAY_EACH (version, *versions) {
        if (!isnan(version->intensities[roofline->level])) {
            ARRAY_PUSH(points, version_point(roofline, version));
        }
    }
    chart_path(chart, "forecast", &points);
    size_t left_out = versions->count - points.count;
    ARRAY_FREE(points);
    ARRAY_EACH (version, *versions) {
        struct point point = version_point(roofline, version);
        if (isnan(point.x)) {
            continue;
        }
        bool is_latest = version == &ARRAY_LAST(*versions) && !roofline->gaps->is_other_work;
        char *tooltip = memory_format("%s: %s GFLOP/s measured, %s FLOP per byte %s", version->name,
                                      figure_number(point.y).text,
                                      isinf(point.x) ? "unbounded" : figure_number(point.x).text,
                                      provenance_name(version->provenances[roofline->level]));
        chart_dot(chart, is_latest ? "version latest" : "version", point, tooltip);
        chart_label(chart, is_latest ? "number latest" : "number", point,
                    "dy='4' text-anchor='middle'",
                    figure_count((double)(version - versions->items + 1)).text);
        free(tooltip);
    }
    return left_out;
}

static void notes_write(FILE *out, const struct roofline *roofline, size_t left_out)
{
    const struct machine *machine = &roofline->gaps->machine;
    struct memory_stream stream;
    FILE *text = memory_stream_open(&stream);
    fputs("One core's measured bandwidths, in GB/s:", text);
    for (size_t index = 0; index < machine->level_count; index++) {
        fprintf(text, "%s %s %s", index > 0 ? "," : "", machine->levels[index].name,
                figure_number(machine->levels[index].bandwidth_gb_s).text);
    }
    fputs(". Expected intensities:", text);
    for (size_t index = 0; index < roofline->mark_count; index++) {
        fprintf(text, "%s %s %s", index > 0 ? "," : "", roofline->marks[index].label.text,
                figure_number(roofline->marks[index].intensity).text);
    }
    fputc('.', text);
    if (left_out > 0) {
        fprintf(text, " Without a count of misses, %zu version%s can't be placed.", left_out,
                figure_plural((double)left_out));
    }
    char *note = memory_stream_close(&stream);
    markup_element(out, "p class='note'", "%s", note);
    free(note);
}

void roofline_write(FILE *out, const struct tuning *tuning)
{
    const struct gaps *gaps = tuning->gaps;
    if (gaps->optimum.flops == 0) {
        return;
    }
    struct roofline roofline = {
        .gaps = gaps,
        .level = level_choose(&gaps->optimum),
        .peak = machine_peak_gflops(&gaps->machine, gaps->optimum.single),
    };
    roofline.all_peak = roofline.peak * gaps->compute_scaling;
    const char *level = gaps->optimum.levels[roofline.level].name;
    char *title = memory_format("FLOP per byte filled into %s", level);
    roofline.chart = (struct chart){.out = out, .x_title = title};
    marks_find(&roofline);
    axes_choose(&roofline, tuning->versions);

    markup_begin_section(out, "roofline", "Roofline");
    markup_element(out, "p",
                   "GFLOP/s against intensity. Fewer misses in %s move a version right, out from "
                   "under the slope of %s, which fills it. Better code and more cores move it up.",
                   level, gaps->machine.levels[gaps->levels[roofline.level].source].name);
    fputs("<ul class='legend'>\n", out);
    chart_key(out, KEY_LINE, "roof binding", "Roof for one core, measured");
    chart_key(out, KEY_LINE, "roof", "Other roofs");
    chart_key(out, KEY_LINE, "goal", "Expected intensity");
    chart_key(out, KEY_DOT, "version latest", "This version");
    if (tuning->versions->count > 1) {
        chart_key(out, KEY_DOT, "version", "Earlier ones");
    }
    fputs("</ul>\n<figure>\n", out);
    chart_begin(&roofline.chart, "Each version's GFLOP/s and intensity, under the machine's roofs");
    marks_write(&roofline);
    roofs_write(&roofline);
    size_t left_out = versions_write(&roofline, tuning->versions);
    chart_end(&roofline.chart);
    fputs("</figure>\n", out);
    notes_write(out, &roofline, left_out);
    markup_end_section(out);
    free(title);
}
