#include "report/html/markup.h"
#include "report/text/figures.h"
#include "report/tuning/roofline.h"
#include "report/tuning/words.h"

// Takes over `text`.
static void fact_write(FILE *out, const char *label, char *text)
{
    markup_element(out, "dt", "%s", label);
    markup_element(out, "dd", "%s", text);
    free(text);
}

static void metric_tile(FILE *out, const char *label, struct metric metric,
                        struct short_text (*figure)(double))
{
    if (metric.provenance != PROVENANCE_UNKNOWN) {
        markup_tile(out, label, figure(metric.value),
                    memory_format("%s; %s expected", provenance_name(metric.provenance),
                                  figure(metric.expected).text));
    }
}

static void answer_write(FILE *out, const struct gaps *gaps, const char *headline)
{
    fputs("<header id='answer'>\n<p class='masthead'><b>corecast</b>", out);
    markup_element(out, "span", "%s", gaps->machine.model);
    fputs("</p>\n", out);
    markup_element(out, "h1", "%s", headline);
    if (!gaps->is_other_work) {
        fputs("<dl class='tiles'>\n", out);
        metric_tile(out, "GFLOP/s", gaps->gflops, figure_number);
        metric_tile(out, "Instructions per FLOP", gaps->instructions_per_flop, figure_number);
        metric_tile(out, "Cores busy", gaps->cores, figure_number);
        metric_tile(out, "Time in the OS", gaps->os_share, figure_share);
        fputs("</dl>\n", out);
    }
    fputs("<dl class='facts'>\n", out);
    fact_write(out, "Largest gap", words_largest_gap(gaps));
    fact_write(out, "Next step", words_next_step(gaps));
    fputs("</dl>\n</header>\n", out);
}

void report_tuning_html(FILE *out, const struct tuning *tuning)
{
    char *headline = words_headline(tuning->gaps);
    char *method = words_method(tuning->gaps);
    struct table versions = words_versions_table(tuning);
    struct table metrics = words_metrics_table(tuning->gaps);

    markup_begin_page(out, headline);
    answer_write(out, tuning->gaps, headline);
    markup_warnings(out, tuning->warnings);
    roofline_write(out, tuning);
    if (versions.rows.count > 0) {
        markup_begin_section(out, "versions", "Versions");
        markup_table(out, &versions);
        markup_end_section(out);
    }
    markup_begin_section(out, "gaps", "Each metric beside its best value");
    markup_element(out, "p", "%s", method);
    markup_table(out, &metrics);
    markup_end_section(out);
    markup_end_page(out);

    table_free(&metrics);
    table_free(&versions);
    free(method);
    free(headline);
}
