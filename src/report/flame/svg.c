// A still picture of the graph. Its size is bounded whatever the profile's.
#include <math.h>

#include "report/flame/clauses.h"
#include "report/flame/colours.h"
#include "report/flame/flame.h"
#include "report/text/escape.h"
#include "report/text/figures.h"
#include "report/text/utf8.h"
#include "report/text/values.h"

#define MARGIN 16
#define GRAPH_WIDTH 1168
#define ROW_HEIGHT 18
#define LINE_HEIGHT 18
#define HEADING_HEIGHT 38
#define LETTER_WIDTH 6.7 // of the monospaced labels
#define FEWEST_LETTERS 4
#define SWATCH_WIDTH 48

#define THINNEST 0.5 // pixels
#define MOST_BLOCKS 10000
#define MOST_DEPTH 512
#define MOST_NAME_COLUMNS 300
#define HEADING_COLUMNS 100
#define LINE_COLUMNS 180

// One of the two trees, and what is drawn of it.
struct half {
    const flame_tree *tree;
    int direction; // 1 for down
    double cutoff;
    int rows; // besides the root's
    size_t left_out;
};

struct picture {
    FILE *out;
    const struct flame *flame;
    int root_y;
};

static bool half_draws(const struct half *half, const struct flame_node *node)
{
    return node->width > half->cutoff && node->depth <= MOST_DEPTH;
}

static struct half half_plan(const flame_tree *tree, int direction)
{
    struct half half = {.tree = tree, .direction = direction};
    flame_tree shallow = {0};
    ARRAY_EACH (node, *tree) {
        half.cutoff = tree->items[0].width * THINNEST / GRAPH_WIDTH;
        if (half_draws(&half, node)) {
            ARRAY_PUSH(shallow, *node);
        }
    }
    half.cutoff = fmax(half.cutoff, flame_tree_cutoff(&shallow, MOST_BLOCKS));
    ARRAY_FREE(shallow);
    ARRAY_EACH (node, *tree) {
        if (half_draws(&half, node)) {
            half.rows = MAXIMUM(half.rows, (int)node->depth);
        } else {
            half.left_out += node->depth > 0;
        }
    }
    return half;
}

// XML has no way to write U+FFFE and U+FFFF, so they become U+FFFD.
static void write_text(FILE *out, const char *text, size_t columns)
{
    char *shortened = escape_shortened(text, columns);
    for (char *at = shortened; (at = strstr(at, "\xef\xbf")) != NULL; at += 2) {
        at[2] = (char)MINIMUM((unsigned char)at[2], 0xbd);
    }
    escape_write_html(out, shortened);
    free(shortened);
}

static const char *node_name(const struct flame *flame, const struct flame_node *node)
{
    if (node->function < 0) {
        return node->function == FLAME_ALL ? "all" : "(thin frames)";
    }
    return flame->functions.items[node->function].name;
}

// Without as many folders and packages as it takes to fit. A class and its method stay.
static const char *label_of(const char *name, size_t letters)
{
    const char *last = name + strlen(name);
    while ((size_t)(last - name) > letters) {
        const char *end = name + strcspn(name, "./(< ");
        bool has_more = *end == '.' && end[1 + strcspn(end + 1, "./(< ")] == '.';
        if ((*end != '/' && !has_more) || end[1] == '\0') {
            break;
        }
        name = end + 1;
    }
    return name;
}

static void write_block(const struct picture *picture, const struct half *half,
                        const struct flame_node *node, double left)
{
    FILE *out = picture->out;
    const struct flame *flame = picture->flame;
    const char *name = node_name(flame, node);
    double scale = GRAPH_WIDTH / half->tree->items[0].width;
    double x = MARGIN + left * scale;
    double width = node->width * scale;
    int y = picture->root_y + half->direction * (int)node->depth * ROW_HEIGHT;
    bool is_lit = !flame->has_highlight ||
                  (node->function >= 0 && flame->functions.items[node->function].is_highlighted);

    fputs("<g><title>", out);
    write_text(out, name, MOST_NAME_COLUMNS);
    char *clauses = clauses_of_node(flame, node);
    // Among callers there is no self.
    fprintf(out, "\n%.*s", (int)strcspn(clauses, half->direction > 0 ? "" : "\n"), clauses);
    free(clauses);
    bool is_focus = node->depth == 0 && flame->callers.count > 0;
    fprintf(out, "</title><rect x='%.2f' y='%d' width='%.2f' height='%d' fill='%s'%s/>", x, y,
            width - fmin(1, width / 4), ROW_HEIGHT - 1,
            is_lit ? colour_of_node(flame, node).text : COLOUR_FAINT,
            is_focus ? " stroke='#14191f' stroke-width='2'" : "");
    double letters = (width - 8) / LETTER_WIDTH;
    if (letters >= (double)MINIMUM(strlen(name), FEWEST_LETTERS + 3)) {
        fprintf(out, "<text x='%.1f' y='%d'%s>", x + 4, y + 12, is_lit ? "" : " fill='#5a6470'");
        write_text(out, label_of(name, (size_t)letters), (size_t)letters);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void write_half(const struct picture *picture, const struct half *half)
{
    double next[MOST_DEPTH + 2] = {0}; // by depth: where the next block starts
    ARRAY_EACH (node, *half->tree) {
        if (node->depth > MOST_DEPTH) {
            continue;
        }
        double left = next[node->depth];
        next[node->depth] += node->width;
        next[node->depth + 1] = left;
        if (half_draws(half, node) && (node->depth > 0 || half->direction > 0)) {
            write_block(picture, half, node, left);
        }
    }
}

static void write_legend(FILE *out, int y)
{
    for (int step = -COLOUR_STEP_COUNT; step <= COLOUR_STEP_COUNT; step++) {
        double percent = step == 0 ? 0 : copysign(colour_steps[abs(step) - 1], step);
        int x = MARGIN + (step + COLOUR_STEP_COUNT) * SWATCH_WIDTH;
        fprintf(out,
                "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>"
                "<text x='%d' y='%d' font-size='11' text-anchor='middle'>%s%g%%</text>\n",
                x, y, SWATCH_WIDTH - 1, ROW_HEIGHT, colour_of_difference(percent).text,
                x + SWATCH_WIDTH / 2, y + 13, step > 0 ? "+" : "", percent);
    }
    fprintf(out,
            "<text x='%d' y='%d' fill='#5a6470'>Red is more and blue is less. "
            "Width is the mean of both sides.</text>\n",
            2 * MARGIN + (2 * COLOUR_STEP_COUNT + 1) * SWATCH_WIDTH, y + 13);
}

// Adds a note as lines that fit, broken at spaces.
static void lines_add(note_list *lines, const char *note)
{
    while (*note != '\0') {
        size_t size = utf8_fit(note, LINE_COLUMNS);
        const char *space = note[size] != '\0' ? memrchr(note, ' ', size) : NULL;
        size = space != NULL ? (size_t)(space - note) + 1 : size;
        ARRAY_PUSH(*lines, memory_format("%.*s", (int)size, note));
        note += size;
    }
}

static note_list lines_list(const struct flame_report *report, size_t left_out)
{
    note_list notes = {0};
    if (report->diff == NULL) {
        ARRAY_PUSH(notes, value_title(report->flame->sides[FLAME_NEW].sums));
    }
    const json_t *sentences = json_object_get(report->diff, "summary");
    for (size_t index = 0; index < json_array_size(sentences); index++) {
        notes_add(&notes, "%s", json_string_value(json_array_get(sentences, index)));
    }
    if (report->flame->callers.count > 0) {
        notes_add(&notes, "Callers are above the outlined focus, and callees below.");
    }
    if (left_out > 0) {
        notes_add(&notes, "Left out as too thin or too deep: %s block%s, which the HTML page has.",
                  figure_count((double)left_out).text, figure_plural((double)left_out));
    }
    ARRAY_EACH (warning, *report->warnings) {
        notes_add(&notes, "Warning: %s", *warning);
    }
    note_list lines = {0};
    ARRAY_EACH (note, notes) {
        lines_add(&lines, *note);
    }
    notes_free(&notes);
    return lines;
}

static void write_heading(FILE *out, const char *title, const note_list *lines, int height)
{
    int width = GRAPH_WIDTH + 2 * MARGIN;
    fprintf(out,
            "<?xml version='1.0' encoding='UTF-8'?>\n<svg xmlns='http://www.w3.org/2000/svg' "
            "width='%d' height='%d' viewBox='0 0 %d %d' fill='#14191f' font-size='12' "
            "font-family='system-ui, Helvetica, Arial, sans-serif'>\n"
            "<rect width='100%%' height='100%%' fill='#fdfdfc'/>\n"
            "<text x='%d' y='%d' font-size='18' font-weight='600'>",
            width, height, width, height, MARGIN, HEADING_HEIGHT - 6);
    write_text(out, title, HEADING_COLUMNS);
    fputs("</text>\n", out);
    for (size_t line = 0; line < lines->count; line++) {
        fprintf(out, "<text x='%d' y='%zu' fill='#5a6470'>", MARGIN,
                HEADING_HEIGHT + (line + 1) * LINE_HEIGHT - 4);
        write_text(out, lines->items[line], SIZE_MAX);
        fputs("</text>\n", out);
    }
}

void report_flame_svg(FILE *out, const void *context)
{
    const struct flame_report *report = context;
    const struct flame *flame = report->flame;
    struct half callers = half_plan(&flame->callers, -1);
    struct half callees = half_plan(&flame->callees, 1);
    note_list lines = lines_list(report, callers.left_out + callees.left_out);
    int top = HEADING_HEIGHT + (int)lines.count * LINE_HEIGHT + MARGIN;
    struct picture picture = {out, flame, top + callers.rows * ROW_HEIGHT};
    int bottom = picture.root_y + (callees.rows + 1) * ROW_HEIGHT + MARGIN;
    bool has_legend = flame->side_count > 1;

    write_heading(out, report->title, &lines, bottom + (has_legend ? ROW_HEIGHT + MARGIN : 0));
    fputs("<g font-family='Menlo, Consolas, \"DejaVu Sans Mono\", monospace' font-size='11'>\n",
          out);
    write_half(&picture, &callers);
    write_half(&picture, &callees);
    fputs("</g>\n", out);
    if (has_legend) {
        write_legend(out, bottom);
    }
    fputs("</svg>\n", out);
    notes_free(&lines);
}
