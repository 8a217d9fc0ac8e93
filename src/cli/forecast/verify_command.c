// corecast verify: holds a forecast to a recording, or to a real run under the limit.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/forecast/verify_trial.h"
#include "forecast/forecast.h"
#include "report/forecast/claim_json.h"
#include "report/forecast/verification.h"
#include "symbols/account.h"

static const char help[] =
    "Check a forecast against what really happens under the limit.\n"
    "\n"
    "Usage: corecast verify FORECAST.json RECORDING... [FLAG...]\n"
    "       corecast verify FORECAST.json [FLAG...] --load 'COMMAND' -- SERVICE...\n"
    "       corecast verify FORECAST.json --server URL --select SELECTOR [FLAG...]\n"
    "\n"
    "FORECAST.json is what 'corecast forecast --json' printed. The first form compares\n"
    "it with a recording made after the change. The second starts SERVICE in a cgroup\n"
    "of its own, limits it once it is ready, and records it while COMMAND runs.\n"
    "\n"
    "The forecast doesn't hold, and the exit code is 3, if it was too hopeful: the\n"
    "service was overloaded, or an endpoint's p99 lay above the forecast's interval.\n"
    "That bound is widened for the number of endpoints, for a shorter run, and by 1 ms.\n"
    "Under 100 requests p95 is judged, under 20 p50, and under 5 nothing. A forecast\n"
    "that was too cautious is reported, and holds. With nothing to judge, or a recording\n"
    "that had more cores than the size, there is no verdict, and the exit code is 1.\n"
    "perf's files don't carry the limit, so a verdict on one says that it assumes it.\n"
    "\n"
    "Flags:\n"
    "  --cores CORES            one of the forecast's sizes (default: the advised one)\n"
    "  --spans FILE             requests from the same time: OTLP, Jaeger or Zipkin spans,\n"
    "                           an nginx or Envoy access log, or CSV; may be repeated.\n"
    "                           With --load, it is read once the service has ended\n"
    "  --service NAME           the service.name whose spans to use\n" JSON_HELP "\n"
    "To compare with a server's busiest windows at the range's last size:\n" CONNECTION_HELP
        FORECAST_RANGE_HELP "\n"
    "To run the service:\n"
    "  --load 'COMMAND'         a shell command that sends the load, and then exits\n"
    "  --otlp ADDRESS           receive spans here. Service and load find it in\n"
    "                           OTEL_EXPORTER_OTLP_ENDPOINT (default, without --spans:\n"
    "                           127.0.0.1:4318, or a free port if that is taken)\n"
    "  --settle DURATION        the longest wait for it to listen on a port (default: 5s)\n"
    "  -o, --output FILE        keep the recording\n"
    "\n"
    "Example:\n"
    "  corecast forecast before.corecast --cores 0.5 --json > forecast.json\n"
    "  corecast verify forecast.json after.corecast --cores 0.5\n"
    "  corecast verify forecast.json --cores 0.5 --load 'k6 run load.js' -- node shop.js\n";

static bool spans_check(const struct profile *profile, const struct verify_arguments *arguments,
                        struct error *error)
{
    const char *remedy =
        arguments->line->connection.server != NULL
            ? "Send the service's spans to the server's /v1/traces."
        : arguments->load != NULL
            ? "Check that the load reaches the service, and that the service exports its spans to "
              "OTEL_EXPORTER_OTLP_ENDPOINT or to the file given to --spans."
            : "Give --spans the service's spans from the same time, or record with --otlp.";
    return profile->spans.spans.count > 0 ||
           error_set(error, remedy, "there are no spans, so there is no verdict");
}

// A verdict rests on spans and CPU time, whatever the frames are called.
static void stack_warnings_drop(note_list *warnings)
{
    size_t kept = 0;
    ARRAY_EACH (warning, *warnings) {
        if (account_wrote(*warning)) {
            free(*warning);
        } else {
            warnings->items[kept++] = *warning;
        }
    }
    warnings->count = kept;
}

static bool carries_limit(const struct profile *profile)
{
    ARRAY_EACH (timeline, profile->timelines) {
        if (timeline->readings.count == 0) {
            return false;
        }
    }
    return true;
}

// A recording that doesn't carry its limit is taken to have had the claim's, if its usage allows.
static struct forecast *measure(const struct profile *profile, const struct claim *claim,
                                const char *service_name, struct error *error)
{
    struct forecast_options options = {.service = service_name};
    struct forecast *measurement = NULL;
    if (!carries_limit(profile) && claim->limit_kind == LIMIT_QUOTA) {
        options.recorded_quota = claim->cores;
        measurement = forecast_measure(profile, &options, error);
        options.recorded_quota = 0;
    }
    return measurement != NULL ? measurement : forecast_measure(profile, &options, error);
}

static enum status verdict_give(const struct claim *claim, const struct forecast *measurement,
                                bool limit_known, const struct command_line *line,
                                struct error *error)
{
    struct verification verification;
    bool good = verification_make(&verification, claim, measurement, limit_known, error);
    if (good && line->json) {
        report_verification_json(stdout, &verification);
    } else if (good) {
        report_verification_terminal(stdout, &verification, &line->terminal);
    }
    good = good && console_flush(error);
    console_warnings(&verification.warnings);
    enum status status = verification.holds ? STATUS_SUCCESS : STATUS_GATE_TRIPPED;
    verification_free(&verification);
    return good ? status : STATUS_FAILED;
}

// Replaces the profile. What is said of the windows' traffic is for a forecast, and is left out.
static bool range_read(const struct verify_arguments *arguments, struct profile **profile,
                       struct error *error)
{
    struct store *store = connection_open_store(&arguments->line->connection, error);
    struct range_forecast work = {0};
    struct profile *spans = NULL;
    bool good = store != NULL && inputs_read_spans(&spans, &arguments->spans, error);
    struct forecast_question question = arguments->range.question;
    question.spans = spans;
    good = good && range_forecast_survey(&work, store, &question, NULL, error) &&
           range_forecast_read(&work, true, error);
    if (good) {
        profile_free(*profile);
        *profile = work.profile;
        work.profile = NULL;
    }
    if (good && work.facts.misses_peak) {
        notes_add(&(*profile)->warnings,
                  "The range's peak, at %.16sZ, was about %.0f%% busier than the windows that are "
                  "judged.",
                  units_format_time(work.facts.usage.peak.interval.start).text,
                  100 * (work.facts.shortfall - 1));
    }
    range_forecast_free(&work);
    store_close(store);
    profile_free(spans);
    return good;
}

static bool evidence_read(const struct verify_arguments *arguments, const struct claim *claim,
                          struct profile **profile, struct error *error)
{
    if (arguments->line->connection.server != NULL) {
        return range_read(arguments, profile, error);
    }
    return (arguments->load == NULL || verify_trial_run(arguments, claim, *profile, error)) &&
           inputs_read(*profile, &arguments->recordings, &arguments->spans, error);
}

static enum status verify(const struct verify_arguments *arguments, struct error *error)
{
    struct claim claim;
    struct profile *profile = profile_new();
    struct forecast *measurement = NULL;
    bool read = claim_read(arguments->forecast, arguments->cores, &claim, error) &&
                evidence_read(arguments, &claim, &profile, error);
    stack_warnings_drop(&profile->warnings);
    if (read && spans_check(profile, arguments, error)) {
        measurement = measure(profile, &claim, arguments->service_name, error);
    }
    enum status status = STATUS_FAILED;
    if (measurement != NULL) {
        status = verdict_give(&claim, measurement, carries_limit(profile), arguments->line, error);
    } else {
        console_warnings(&profile->warnings); // they may explain the failure
    }
    forecast_free(measurement);
    profile_free(profile);
    claim_free(&claim);
    return status;
}

static enum status verify_command_run(struct command_line *line, struct error *error)
{
    struct verify_arguments arguments;
    enum status status = STATUS_WRONG_CALL;
    if (verify_arguments_parse(&arguments, line, error)) {
        status = verify(&arguments, error);
    }
    verify_arguments_free(&arguments);
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .summary = "Check a forecast against a real run under the limit",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER | TAKES_PROGRAM,
    .run = verify_command_run,
};
