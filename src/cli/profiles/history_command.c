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
    "\n" SAMPLES_HELP "  --from TIME, --to TIME   Unix seconds, RFC 3339 or now-1h\n"
    "\n" SHAPE_HELP "\n"
    "Output:\n"
    "  --step DURATION          such as 1d or 6h (default: a day, or less for under three days)\n"
    "  --function PATTERN       only such functions; may be repeated\n"
    "  --rows N                 how many functions, up to 200 (default: 5)\n"
    "  --sort self|total        which are the largest (default: self)\n" JSON_HELP "\n"
    "Example:\n"
    "  corecast history --server http://127.0.0.1:4040 --from now-14d --function malloc\n";

struct history_arguments {
    struct step_arguments steps;
    const struct command_line *line;
};

static const struct flag flags[] = {HISTORY_FLAGS};

static bool history_make(const struct history_arguments *arguments, struct error *error)
{
    struct profile *profile = profile_new();
    struct history_options options = step_arguments_history(&arguments->steps);
    struct history history = {0};
    struct origin origin;
    bool good = origin_open(&origin, profile, &arguments->line->connection,
                            &arguments->steps.profile, HISTORY_USUAL_LENGTH, error) &&
                history_find(&history, &origin.reader, &origin.query, &options, error);
    origin_close(&origin);
    if (good && arguments->line->json) {
        document_write(stdout, report_history_document(&history, &profile->warnings));
    } else if (good) {
        report_history_terminal(stdout, &history, &arguments->line->terminal);
    }
    good = good && console_flush(error);
    console_warnings(&profile->warnings);
    history_free(&history);
    profile_free(profile);
    return good;
}

static enum status history_command_run(struct command_line *line, struct error *error)
{
    struct history_arguments arguments = {.line = line};
    enum status status = STATUS_WRONG_CALL;
    if (command_line_parse(line, FLAG_GROUP(flags, &arguments), error) &&
        command_line_refuse_operands(
            line, "A history is read from a server. 'corecast diff' compares files.", error) &&
        command_line_need_server(line, error) &&
        origin_check(line, &arguments.steps.profile, error)) {
        status = status_of(history_make(&arguments, error));
    }
    step_arguments_free(&arguments.steps);
    return status;
}

const struct command history_command = {
    .name = "history",
    .summary = "Show functions' shares over days",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = history_command_run,
};
