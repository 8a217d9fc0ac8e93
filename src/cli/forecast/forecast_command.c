// corecast forecast: reads recordings and spans, forecasts, and reports.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/common/output.h"
#include "cli/common/progress_bar.h"
#include "cli/forecast/forecast_arguments.h"
#include "forecast/forecast.h"
#include "report/forecast/forecast.h"

static const char help[] =
    "Forecast what a CPU limit will do to each endpoint's latency, and advise a size.\n"
    "\n"
    "Usage: corecast forecast RECORDING... [FLAG...]\n"
    "       corecast forecast --server URL --select SELECTOR [FLAG...]\n"
    "\n"
    "A recording comes from 'corecast record' or from perf, as perf.data or as text. JFR, OTLP\n"
    "profiles and pprof with a time on each sample also do, less closely. Each may be plain,\n"
    "gzip or zstd, or - for standard input.\n"
    "  perf record -k mono --switch-events -e cpu-clock/period=10000000,call-graph=fp/ \\\n"
    "      -e sched:sched_waking -p PID -- sleep 60\n"
    "  perf script --header --ns --show-switch-events --show-task-events \\\n"
    "      --show-lost-events -F +pid > perf.txt\n"
    "\n"
    "What was recorded:\n"
    "  --spans FILE             requests from the same time: OTLP, Jaeger or Zipkin spans,\n"
    "                           an nginx or Envoy access log, or CSV; may be repeated\n"
    "  --service NAME           the service.name whose spans to use\n"
    "  -p, --pid PID,...        keep only these processes and those they forked\n"
    "  --recorded-quota CORES   the quota in force while recording\n"
    "  --recorded-cpus N        the CPUs that it could run on, where the file doesn't say\n"
    "\n"
    "From a server, which replays the range's busiest windows:\n" CONNECTION_HELP
        FORECAST_RANGE_HELP "\n"
    "What to try:\n"
    "  --cores CORES,...        sizes, as 0.5 or 500m (default: search for the smallest)\n"
    "  --limit-kind KIND        quota (default) or cpuset\n"
    "  --goal GOAL              such as 'GET /orders:p95<250ms'; may be repeated\n"
    "                           (default: 'p99<+10%' for every endpoint)\n"
    "  --traffic FACTOR         1.5 is half as many requests again\n"
    "  --replicas N             spread the traffic over N replicas\n"
    "  --callers open|N         open loop (default), or N callers that wait for replies\n"
    "  --restart                the runtime picks its threads and collector anew\n"
    "\n"
    "For the advice:\n"
    "  --price PRICE            of one core for one hour\n"
    "  --request CORES          today's CPU request (default: the recorded size)\n"
    "  --autoscaler-target PERCENT\n"
    "                           today's CPU utilisation target\n"
    "\n"
    "Output:\n"
    "  -o, --output FILE.html   also write a self-contained report\n" JSON_HELP
    "  --window DURATION        the length of one histogram (default: 60s)\n"
    "  --aggregate HOW          combine windows by sum (default), mean or median\n"
    "\n"
    "Example:\n"
    "  corecast forecast perf.txt --spans spans.jsonl --goal 'p99<+25%' -o report.html\n";

static bool evidence_read(struct profile *profile, const struct forecast_arguments *arguments,
                          struct error *error)
{
    if (!inputs_read(profile, &arguments->line->operands, &arguments->spans, error) ||
        !profile_check_timed(profile, error)) {
        return false;
    }
    profile_lift_span_labels(profile);
    return forecast_question_apply(&arguments->flags.question, profile, error);
}

static void page_write(FILE *out, const void *forecast)
{
    report_forecast_html(out, forecast);
}

// The file comes first, so that a run that fails prints no answer.
static bool forecast_show(const struct forecast *forecast,
                          const struct forecast_arguments *arguments, struct error *error)
{
    const char *output = arguments->output;
    if (output != NULL && !output_write(output, page_write, forecast, error)) {
        return false;
    }
    if (arguments->line->json) {
        report_forecast_json(stdout, forecast);
    } else {
        report_forecast_terminal(stdout, forecast, &arguments->line->terminal);
    }
    if (!console_flush(error)) {
        return false;
    }
    console_warnings(&forecast->warnings);
    if (output != NULL) {
        console_note("wrote:", output);
    }
    return true;
}

static bool forecast_range(const struct forecast_arguments *arguments, struct error *error)
{
    struct profile *spans = NULL;
    struct store *store = inputs_read_spans(&spans, &arguments->spans, error)
                              ? connection_open_store(&arguments->line->connection, error)
                              : NULL;
    if (store == NULL) {
        profile_free(spans);
        return false;
    }
    struct forecast_question question = arguments->flags.question;
    question.spans = spans;
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct range_forecast work;
    bool good = range_forecast_make(&work, store, &question, &bar.progress, error);
    progress_bar_clear(&bar);
    if (!good) {
        console_warnings(&work.warnings); // they may explain the failure
    }
    good = good && forecast_show(work.forecast, arguments, error);
    range_forecast_free(&work);
    store_close(store);
    profile_free(spans);
    return good;
}

static bool forecast_files(const struct forecast_arguments *arguments, struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct profile *profile = profile_new();
    struct forecast *forecast = NULL;
    if (evidence_read(profile, arguments, error)) {
        forecast = forecast_run(profile, &arguments->flags.question.options, &bar.progress, error);
    }
    progress_bar_clear(&bar);
    if (forecast == NULL) {
        console_warnings(&profile->warnings); // they may explain the failure
    }
    bool good = forecast != NULL && forecast_show(forecast, arguments, error);
    forecast_free(forecast);
    profile_free(profile);
    return good;
}

static bool forecast_make(const struct forecast_arguments *arguments, struct error *error)
{
    if (arguments->output != NULL && !output_check(arguments->output, error)) {
        return false;
    }
    return arguments->line->connection.server != NULL ? forecast_range(arguments, error)
                                                      : forecast_files(arguments, error);
}

static enum status forecast_command_run(struct command_line *line, struct error *error)
{
    struct forecast_arguments arguments;
    enum status status = STATUS_WRONG_CALL;
    if (forecast_arguments_parse(&arguments, line, error)) {
        status = status_of(forecast_make(&arguments, error));
    }
    forecast_arguments_free(&arguments);
    return status;
}

const struct command forecast_command = {
    .name = "forecast",
    .summary = "Forecast latency under a CPU limit, and advise a size",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = forecast_command_run,
};
