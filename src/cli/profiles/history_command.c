// corecast history: how much functions used, step by step over a range of a server.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/profiles/origin.h"
#include "options/step_flags.h"
#include "report/document.h"
#include "report/profiles/history.h"

static const char help[] =
    "Show how much functions used over days.\n"
    "\n"
    "Usage: corecast history --server URL --select SELECTOR [FLAG...]\n"
    "\n"
    "It gives each function's self and total in each step, for each second that was profiled and\n"
    "as a share. Days are in UTC.\n"
    "\n"
    "From a server, by default over the last 30 days:\n" CONNECTION_HELP SELECT_HELP WEIGHT_HELP
    "\n" SELECTION_HELP "\n" SHAPE_HELP "\n"
    "Output:\n"
    "  --step LENGTH            such as 1d or 6h (default: a day, or less for under three days)\n"
    "  --function PATTERN       only such functions; may be repeated\n"
    "  --rows N                 how many functions, up to 200 (default: 5)\n"
    "  --sort self|total        which are the largest (default: self)\n"
    "  --json                   print one JSON document instead of text\n"
    "\n"
    "Example:\n"
    "  corecast history --server http://127.0.0.1:4040 --from now-14d --function malloc\n";

struct history_arguments {
    struct step_arguments steps;
    struct connection_arguments connection;
    word_list operands;
    bool json;
    bool help;
};

CONNECTION_READERS(struct history_arguments, connection)
FLAG_SWITCH(read_json, struct history_arguments, json)
FLAG_SWITCH(read_help, struct history_arguments, help)

static const struct flag flags[] = {
    HISTORY_FLAGS,
    CONNECTION_FLAGS,
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool call_check(const struct history_arguments *arguments, struct error *error)
{
    if (arguments->connection.server == NULL) {
        return error_set(error, "Give --server URL. 'corecast diff' compares files.",
                         "a history is read from a server");
    }
    return origin_check("history", &arguments->operands, &arguments->connection,
                        &arguments->steps.profile, error);
}

static bool history_make(const struct history_arguments *arguments, struct error *error)
{
    struct profile *profile = profile_new();
    struct history_options options = step_arguments_history(&arguments->steps);
    struct history history = {0};
    struct origin origin;
    bool good = origin_open(&origin, profile, &arguments->connection, &arguments->steps.profile,
                            HISTORY_USUAL_LENGTH, error) &&
                history_find(&history, &origin.reader, &origin.query, &options, error);
    origin_close(&origin);
    if (good && arguments->json) {
        document_write(stdout, report_history_document(&history, &profile->warnings));
    } else if (good) {
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        report_history_terminal(stdout, &history, &terminal);
    }
    good = good && console_flush(error);
    console_warnings(&profile->warnings);
    history_free(&history);
    profile_free(profile);
    return good;
}

static enum status history_command_run(int count, char **words)
{
    struct error error;
    struct history_arguments arguments = {0};
    enum status status = STATUS_SUCCESS;
    if (!flags_parse(flags, COUNT_OF(flags), count, words, &arguments, &arguments.operands,
                     &error) ||
        (!arguments.help && !call_check(&arguments, &error))) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!history_make(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    step_arguments_free(&arguments.steps);
    ARRAY_FREE(arguments.operands);
    return status;
}

const struct command history_command = {
    .name = "history",
    .summary = "Show functions' shares over days",
    .help = help,
    .run = history_command_run,
};
