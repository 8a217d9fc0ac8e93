// corecast info: says what files hold, or a range of a server.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/profiles/origin.h"
#include "range/inventory.h"
#include "report/profiles/info.h"

static const char help[] =
    "Say what a file holds. For a profile: its types, labels and times. For a recording: its\n"
    "host, processes, scheduler events, lost records, CPU limit, unknown frames and spans.\n"
    "\n"
    "Usage: corecast info FILE... [--json]\n"
    "       corecast info --server URL [--select SELECTOR] [--from TIME] [--to TIME] [--json]\n"
    "\n"
    "A file is anything that 'top' or 'forecast' reads: plain, gzip or zstd, or - for standard\n"
    "input. Recordings of one process are shown as one.\n"
    "\n" CONNECTION_HELP SELECT_HELP
    "  --from TIME, --to TIME   Unix seconds, RFC 3339 or now-1h (default: the last hour)\n"
    "  --json                   print one JSON document instead of text\n"
    "\n"
    "Example:\n"
    "  corecast info shop.corecast\n";

struct info_arguments {
    struct profile_arguments profile;
    word_list paths;
    struct connection_arguments connection;
    bool json;
    bool help;
};

CONNECTION_READERS(struct info_arguments, connection)
FLAG_SWITCH(read_json, struct info_arguments, json)
FLAG_SWITCH(read_help, struct info_arguments, help)

static const struct flag flags[] = {
    RANGE_FLAGS,
    CONNECTION_FLAGS,
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool info_show(const struct profile *profile, bool json, struct error *error)
{
    struct info info = info_find(profile);
    if (json) {
        report_info_json(stdout, &info);
    } else {
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        report_info_terminal(stdout, &info, &terminal);
    }
    info_free(&info);
    return console_flush(error);
}

static bool info_read(struct profile *profile, const struct info_arguments *arguments,
                      struct error *error)
{
    if (arguments->connection.server == NULL) {
        return inputs_read(profile, &arguments->paths, NULL, error);
    }
    struct origin origin;
    bool good = origin_open(&origin, profile, &arguments->connection, &arguments->profile,
                            STEP_HOUR, error) &&
                inventory_read(profile, &origin.reader, &origin.query, error);
    origin_close(&origin);
    return good;
}

static bool call_check(const char *command, const struct info_arguments *arguments,
                       struct error *error)
{
    const struct selection *selection = &arguments->profile.selection;
    if (arguments->connection.server == NULL &&
        (selection->from.kind != BOUND_NONE || selection->to.kind != BOUND_NONE)) {
        return error_set(error, "Leave out --from and --to, or add --server.",
                         "a file is described whole");
    }
    return origin_check(command, &arguments->paths, &arguments->connection, &arguments->profile,
                        error);
}

static bool info_make(const struct info_arguments *arguments, struct error *error)
{
    struct profile *profile = profile_new();
    bool good = info_read(profile, arguments, error) && info_show(profile, arguments->json, error);
    console_warnings(&profile->warnings);
    profile_free(profile);
    return good;
}

static enum status info_command_run(int count, char **words)
{
    struct error error;
    struct info_arguments arguments = {0};
    enum status status = STATUS_SUCCESS;
    if (!flags_parse(flags, COUNT_OF(flags), count, words, &arguments, &arguments.paths, &error) ||
        (!arguments.help && !call_check(words[0], &arguments, &error))) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!info_make(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    ARRAY_FREE(arguments.paths);
    return status;
}

const struct command info_command = {
    .name = "info",
    .summary = "Say what a profile or a recording holds",
    .help = help,
    .run = info_command_run,
};
