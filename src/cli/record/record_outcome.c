#include "cli/record/record_outcome.h"

#include <sys/wait.h>

#include "report/document.h"
#include "report/text/escape.h"
#include "report/text/figures.h"
#include "report/text/values.h"

#define SIGNAL_STATUS_BASE 128 // as in a shell

static double seconds(int64_t time)
{
    return (double)time / SECOND;
}

static void count_write(FILE *out, const char *label, uint64_t count)
{
    fprintf(out, "  %-17s %s\n", label, figure_count((double)count).text);
}

void record_outcome_write_text(FILE *out, const struct record_outcome *outcome)
{
    const struct record_summary *summary = &outcome->summary;
    char *path = escape_controls(outcome->path);
    fprintf(out, "Recorded %s to %s (%s)\n", figure_seconds(seconds(summary->length)).text, path,
            value_figure((double)outcome->bytes, "bytes").text);
    fprintf(out, "  %-17s %s, a mean of %s cores", "CPU time",
            figure_seconds(seconds(summary->cpu)).text,
            figure_number((double)summary->cpu / (double)MAXIMUM(summary->length, 1)).text);
    if (summary->kernel_cpu >= 0) {
        fprintf(out, " (the kernel counted %s)", figure_seconds(seconds(summary->kernel_cpu)).text);
    }
    fputc('\n', out);
    count_write(out, "Threads", summary->threads);
    count_write(out, "Samples", summary->samples);
    if (summary->scheduler) {
        count_write(out, "Context switches", summary->switches);
    }
    if (summary->sees_wakes) {
        count_write(out, "Wake-ups", summary->wakes);
    }
    if (outcome->has_spans) {
        count_write(out, "Spans", outcome->spans);
    }
    count_write(out, "Lost records", summary->lost);
    fprintf(out, "Next: corecast forecast %s\n", path);
    free(path);
}

static json_t *status_json(int status)
{
    if (status < 0) {
        return json_null();
    }
    return json_integer(WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status)
                                            : WEXITSTATUS(status));
}

void record_outcome_write_json(FILE *out, const struct record_outcome *outcome)
{
    const struct record_summary *summary = &outcome->summary;
    json_t *document = document_new(&outcome->warnings);
    document_set(document, "output", json_text(outcome->path));
    document_set(document, "bytes", json_integer(outcome->bytes));
    document_set(document, "start", document_time(summary->start));
    document_set(document, "seconds", document_number(seconds(summary->length)));
    document_set(document, "watched", json_text(summary->by_cpu ? "cpus" : "threads"));
    document_set(document, "scheduler", json_boolean(summary->scheduler));
    document_set(document, "cpu_seconds", document_number(seconds(summary->cpu)));
    document_set(document, "kernel_cpu_seconds",
                 document_number_if(summary->kernel_cpu >= 0, seconds(summary->kernel_cpu)));
    document_set(document, "threads", json_integer(summary->threads));
    document_set(document, "samples", json_integer(summary->samples));
    document_set(document, "switches", json_integer(summary->switches));
    document_set(document, "wakes", json_integer(summary->wakes));
    document_set(document, "lost_records", json_integer(summary->lost));
    document_set(document, "spans",
                 outcome->has_spans ? json_integer(outcome->spans) : json_null());
    document_set(document, "command_status", status_json(summary->command_status));
    document_write(out, document);
}
