// The answer in words and figures, the commands that apply it, and what it rests on.
#include <math.h>

#include "forecast/advice/advice.h"
#include "forecast/restart.h"
#include "report/forecast/changes.h"
#include "report/forecast/page/sections.h"
#include "report/forecast/range.h"
#include "report/forecast/wording.h"
#include "report/html/markup.h"
#include "report/text/figures.h"

void section_headline(FILE *out, const struct view *view)
{
    struct wording wording;
    wording_init(&wording, view);
    markup_element(out, "h1", "%s", wording.headline);
    markup_element(out, "p class='verdict'", "%s", wording.verdict);
    wording_free(&wording);
}

static void latency_tile(FILE *out, const struct view *view)
{
    const struct latency *after = view_forecast(view, view->featured, VIEW_OVERALL);
    if (!view->has_latency || !after->known) {
        return;
    }
    double today = view_measured(view, VIEW_OVERALL)->value[view->statistic];
    char *label = memory_format("Forecast %s", statistic_name(view->statistic));
    markup_tile(out, label, figure_milliseconds(after->value[view->statistic]),
                memory_format("%s today, all requests", figure_milliseconds(today).text));
    free(label);
}

static void saving_tile(FILE *out, const struct view *view)
{
    double saved = view->featured->saved_cores;
    double price = view->forecast->options.price;
    const char *label = saved < 0                     ? "Extra cost"
                        : view->featured->meets_goals ? "Saving"
                                                      : "Saving, but misses goal";
    struct short_text cores = figure_cores(fabs(saved));
    if (price > 0) {
        markup_tile(out, label, figure_money(fabs(saved) * price * HOURS_PER_MONTH),
                    memory_format("a month, for %s", cores.text));
    } else {
        markup_tile(out, label, cores, memory_format("of limit, in all"));
    }
}

void section_tiles(FILE *out, const struct view *view)
{
    const struct candidate *size = view->featured;
    const struct recorded *recorded = &view->forecast->recorded;
    if (!view_can_judge(view)) {
        return;
    }
    fputs("<dl class='tiles'>\n", out);
    markup_tile(out, size->limit_kind == LIMIT_CPUSET ? "Cpuset" : "Limit",
                figure_cores(size->cores),
                memory_format(recorded->limited ? "%s today" : "none today, on %s",
                              figure_cores(recorded->cores).text));
    markup_tile(out, "Request", figure_cores(size->request_cores),
                memory_format("%.2f used on average", view_mean_cores(view)));
    latency_tile(out, view);
    if (size->limit_kind == LIMIT_QUOTA) {
        markup_tile(out, "Throttled", figure_share(size->throttled_share),
                    memory_format("of 100 ms periods"));
    }
    saving_tile(out, view);
    fputs("</dl>\n", out);
}

void section_facts(FILE *out, const struct view *view)
{
    struct wording wording;
    wording_init(&wording, view);
    fputs("<dl class='facts'>\n", out);
    ARRAY_EACH (fact, wording.facts) {
        markup_element(out, "dt", "%s", fact->label);
        markup_element(out, "dd", "%s", fact->text);
    }
    fputs("</dl>\n", out);
    wording_free(&wording);
}

void section_warnings(FILE *out, const struct view *view)
{
    markup_warnings(out, &view->forecast->warnings);
}

// Takes over the text, which may be NULL.
static void paragraph_write(FILE *out, const char *tag, char *text)
{
    if (text != NULL) {
        markup_element(out, tag, "%s", text);
    }
    free(text);
}

static void command_write(FILE *out, const char *label, const char *command)
{
    if (command[0] != '\0') {
        markup_element(out, "dt", "%s", label);
        fputs("<dd>", out);
        markup_element(out, "code", "%s", command);
        fputs("</dd>\n", out);
    }
}

void section_change(FILE *out, const struct view *view)
{
    if (!view_can_judge(view)) {
        return;
    }
    struct change changes[CHANGE_COUNT];
    changes_make(changes, view->forecast, view->featured);
    markup_begin_section(out, "change", "The change, and its rollback");
    markup_element(out, "p", "Put your own names in place of the words in capitals.");
    if (!view->featured->meets_goals) {
        paragraph_write(out, "p class='caution'", wording_outcome(view));
    }
    paragraph_write(out, "p class='caution'", restart_cliff_text(view->forecast, view->featured));
    paragraph_write(out, "p", wording_runtime(view->forecast, view->featured));
    if (view->featured->runtime.settings.count > 0) {
        markup_element(out, "p",
                       "Set the runtime's variables before the limit, and unset them after it is "
                       "undone. Either starts the service anew. Note their values of today "
                       "first: any OLD_FLAGS stands for that.");
    }
    for (size_t index = 0; index < CHANGE_COUNT; index++) {
        fputs("<div class='change'>\n", out);
        markup_element(out, "h3", "%s", changes[index].platform);
        fputs("<dl>\n", out);
        command_write(out, "Set", changes[index].configure);
        command_write(out, "Apply", changes[index].apply);
        command_write(out, "Undo", changes[index].rollback);
        command_write(out, "Unset", changes[index].unconfigure);
        markup_element(out, "dd class='note'", "%s", changes[index].note);
        fputs("</dl></div>\n", out);
    }
    markup_end_section(out);
}

void section_windows(FILE *out, const struct view *view)
{
    if (view->forecast->options.range == NULL) {
        return;
    }
    struct table table = range_windows_table(view->forecast, SIZE_MAX);
    markup_begin_section(out, "windows", "The windows that were replayed");
    markup_element(out, "p",
                   "The size must hold at the peak, so these are the busiest times that have "
                   "timelines. Every latency and chart on this page is of them alone.");
    markup_table(out, &table);
    markup_end_section(out);
    table_free(&table);
}

static void notes_write(FILE *out, const char *heading, const note_list *notes)
{
    if (notes->count > 0) {
        fputs("<div>\n", out);
        markup_element(out, "h3", "%s", heading);
        markup_list(out, notes);
        fputs("</div>\n", out);
    }
}

void section_evidence(FILE *out, const struct view *view)
{
    const struct evidence *evidence = &view->forecast->evidence;
    markup_begin_section(out, "evidence", "What this rests on");
    fputs("<div class='columns'>\n", out);
    notes_write(out, "Measured", &evidence->measured);
    notes_write(out, "Inferred", &evidence->inferred);
    notes_write(out, "Assumed", &evidence->assumptions);
    fputs("</div>\n", out);
    markup_end_section(out);
}
