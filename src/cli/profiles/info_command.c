// corecast info: says what files hold, or a range of a server.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/profiles/origin.h"
#include "range/inventory.h"
#include "report/document.h"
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
    "\n" CONNECTION_HELP SELECT_HELP "  --from TIME, --to TIME   Unix seconds, RFC 3339 or now-1h "
    "(default: the last hour)\n" JSON_HELP "\n"
    "Example:\n"
    "  corecast info shop.corecast\n";

struct info_arguments {
    struct profile_arguments profile;
    const struct command_line *line;
};

static const struct flag flags[] = {RANGE_FLAGS};

static bool info_show(const struct profile *profile, const struct command_line *line,
                      struct error *error)
{
    struct info info = info_find(profile);
    if (line->json) {
        document_write(stdout, report_info_document(&info));
    } else {
        report_info_terminal(stdout, &info, &line->terminal);
    }
    info_free(&info);
    return console_flush(error);
}

static bool info_read(struct profile *profile, const struct info_arguments *arguments,
                      struct error *error)
{
    if (arguments->line->connection.server == NULL) {
        return inputs_read(profile, &arguments->line->operands, NULL, error);
    }
    struct origin origin;
    bool good = origin_open(&origin, profile, &arguments->line->connection, &arguments->profile,
                            HOUR, error) &&
                inventory_read(profile, &origin.reader, &origin.query, error);
    origin_close(&origin);
    return good;
}

static bool call_check(const struct info_arguments *arguments, struct error *error)
{
    const struct selection *selection = &arguments->profile.selection;
    if (arguments->line->connection.server == NULL &&
        (selection->from.kind != BOUND_NONE || selection->to.kind != BOUND_NONE)) {
        return error_set(error, "Leave out --from and --to, or add --server.",
                         "a file is described whole");
    }
    return origin_check(arguments->line, &arguments->profile, error);
}

static bool info_make(const struct info_arguments *arguments, struct error *error)
{
    struct profile *profile = profile_new();
    bool good = info_read(profile, arguments, error) && info_show(profile, arguments->line, error);
    console_warnings(&profile->warnings);
    profile_free(profile);
    return good;
}

static enum status info_command_run(struct command_line *line, struct error *error)
{
    struct info_arguments arguments = {.line = line};
    if (!command_line_parse(line, FLAG_GROUP(flags, &arguments), error) ||
        !call_check(&arguments, error)) {
        return STATUS_WRONG_CALL;
    }
    return status_of(info_make(&arguments, error));
}

const struct command info_command = {
    .name = "info",
    .summary = "Say what a profile or a recording holds",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = info_command_run,
};
