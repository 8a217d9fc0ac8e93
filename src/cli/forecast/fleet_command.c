// corecast fleet: every service on a server, by what it could save.
#include "cli/command.h"
#include "cli/common/connection.h"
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
    "  --usage-only             usage and present sizes at once, with no forecasts\n"
    "  --json                   print one JSON document instead of a table\n"
    "  --csv                    print CSV instead of a table\n"
    "\n"
    "Example:\n"
    "  corecast fleet --server http://127.0.0.1:4040 --from now-7d --price 0.04\n";

struct fleet_arguments {
    struct forecast_flags flags;
    struct connection_arguments connection;
    bool usage_only;
    bool json;
    bool csv;
    bool help;
};

CONNECTION_READERS(struct fleet_arguments, connection)
FLAG_SWITCH(read_usage_only, struct fleet_arguments, usage_only)
FLAG_SWITCH(read_json, struct fleet_arguments, json)
FLAG_SWITCH(read_csv, struct fleet_arguments, csv)
FLAG_SWITCH(read_help, struct fleet_arguments, help)

static const struct flag flags[] = {
    CONNECTION_FLAGS,
    {"usage-only", 0, NULL, read_usage_only},
    {"json", 0, NULL, read_json},
    {"csv", 0, NULL, read_csv},
    {"help", 'h', NULL, read_help},
};

static bool arguments_check(struct fleet_arguments *arguments, const word_list *operands,
                            struct error *error)
{
    if (operands->count > 0) {
        return error_set(error,
                         "Pick services with --select, or send files with 'corecast upload'.",
                         "the fleet is read from a server, so '%s' has no use", operands->items[0]);
    }
    if (arguments->connection.server == NULL) {
        return error_set(error, "Give --server, such as --server http://127.0.0.1:4040.",
                         "there is no server to ask");
    }
    if (arguments->json && arguments->csv) {
        return error_set(error, "Give one of them.", "--json and --csv don't go together");
    }
    return forecast_flags_finish(&arguments->flags, true, error);
}

static bool arguments_parse(struct fleet_arguments *arguments, int count, char **words,
                            struct error *error)
{
    flag_list table = forecast_flags_table(FLAGS_OF_FLEET, flags, COUNT_OF(flags));
    word_list operands = {0};
    bool good = flags_parse(table.items, table.count, count, words, arguments, &operands, error) &&
                (arguments->help || arguments_check(arguments, &operands, error));
    ARRAY_FREE(operands);
    ARRAY_FREE(table);
    return good;
}

static bool fleet_show(const struct fleet *fleet, const struct fleet_arguments *arguments,
                       struct error *error)
{
    if (arguments->json) {
        report_fleet_json(stdout, fleet);
    } else if (arguments->csv) {
        report_fleet_csv(stdout, fleet);
    } else {
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        report_fleet_terminal(stdout, fleet, &terminal);
    }
    return console_flush(error);
}

static bool fleet_ask(const struct fleet_arguments *arguments, struct error *error)
{
    struct store *store = connection_open_store(&arguments->connection, error);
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

static enum status fleet_command_run(int count, char **words)
{
    struct error error;
    struct fleet_arguments arguments = {0};
    enum status status = STATUS_SUCCESS;
    if (!arguments_parse(&arguments, count, words, &error)) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!fleet_ask(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    forecast_flags_free(&arguments.flags);
    return status;
}

const struct command fleet_command = {
    .name = "fleet",
    .summary = "Rank a server's services by what they could save",
    .help = help,
    .run = fleet_command_run,
};
