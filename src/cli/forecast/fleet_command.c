// corecast fleet: every service on a server, by what it could save.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/progress_bar.h"
#include "options/forecast_flags.h"
#include "report/forecast/fleet.h"

static const char help[] =
    "Rank a server's services by the cores that they could save.\n"
    "\n"
    "Usage: corecast fleet --server URL [FLAG...]\n"
    "\n"
    "Each service is forecast as 'corecast forecast --server' would, from its busiest\n"
    "windows. One that can't be is listed with its usage and the reason.\n"
    "\n"
    "Which services:\n" CONNECTION_HELP FORECAST_RANGE_HELP "\n"
    "For the advice:\n"
    "  --goal GOAL              such as 'p99<+25%' (default: 'p99<+10%'); may be repeated.\n"
    "                           One that names an endpoint is for the services that have it\n"
    "  --limit-kind KIND        quota (default) or cpuset\n"
    "  --restart                the runtime picks its threads and collector anew\n"
    "  --price PRICE            of one core for one hour\n"
    "\n"
    "Output:\n"
    "  --usage-only             usage and present sizes at once, with no forecasts\n" JSON_HELP
    "  --csv                    print CSV instead of text\n"
    "\n"
    "Example:\n"
    "  corecast fleet --server http://127.0.0.1:4040 --from now-7d --price 0.04\n";

struct fleet_arguments {
    struct forecast_flags flags;
    bool usage_only;
    bool csv;
    const struct command_line *line;
};

FLAG_SWITCH(read_usage_only, struct fleet_arguments, usage_only)
FLAG_SWITCH(read_csv, struct fleet_arguments, csv)

static const struct flag flags[] = {
    {"usage-only", 0, NULL, read_usage_only},
    {"csv", 0, NULL, read_csv},
};

static bool arguments_parse(struct fleet_arguments *arguments, struct command_line *line,
                            struct error *error)
{
    const char *remedy = "Pick services with --select, or send files with 'corecast upload'.";
    command_line_add(line, forecast_flags_group(FLAGS_OF_FLEET, &arguments->flags));
    return command_line_parse(line, FLAG_GROUP(flags, arguments), error) &&
           command_line_refuse_operands(line, remedy, error) &&
           command_line_need_server(line, error) &&
           (!line->json || !arguments->csv ||
            error_set(error, "Give one of --json and --csv.", "only one form can be printed")) &&
           forecast_flags_finish(&arguments->flags, true, error);
}

static bool fleet_show(const struct fleet *fleet, const struct fleet_arguments *arguments,
                       struct error *error)
{
    if (arguments->line->json) {
        report_fleet_json(stdout, fleet);
    } else if (arguments->csv) {
        report_fleet_csv(stdout, fleet);
    } else {
        report_fleet_terminal(stdout, fleet, &arguments->line->terminal);
    }
    return console_flush(error);
}

static bool fleet_ask(const struct fleet_arguments *arguments, struct error *error)
{
    struct store *store = connection_open_store(&arguments->line->connection, error);
    if (store == NULL) {
        return false;
    }
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct fleet_request request = {.question = &arguments->flags.question,
                                    .is_usage_only = arguments->usage_only,
                                    .progress = &bar.progress};
    struct fleet fleet;
    bool good = fleet_make(&fleet, store, &request, error);
    progress_bar_clear(&bar);
    good = good && fleet_show(&fleet, arguments, error);
    console_warnings(&fleet.warnings);
    fleet_free(&fleet);
    store_close(store);
    return good;
}

static enum status fleet_command_run(struct command_line *line, struct error *error)
{
    struct fleet_arguments arguments = {.line = line};
    enum status status = STATUS_WRONG_CALL;
    if (arguments_parse(&arguments, line, error)) {
        status = status_of(fleet_ask(&arguments, error));
    }
    forecast_flags_free(&arguments.flags);
    return status;
}

const struct command fleet_command = {
    .name = "fleet",
    .summary = "Rank a server's services by what they could save",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = fleet_command_run,
};
