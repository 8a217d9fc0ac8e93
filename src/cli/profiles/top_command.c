// corecast top: streams the samples of files or of a server, and lists the functions that they are
// in.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/profiles/origin.h"
#include "report/profiles/top.h"

#define DEFAULT_ROWS 20

static const char help[] =
    "List the functions that use the most.\n"
    "\n"
    "Usage: corecast top PROFILE... [FLAG...]\n"
    "       corecast top --server URL --select SELECTOR [FLAG...]\n"
    "\n"
    "A profile is pprof, JFR, perf.data or 'perf script' text, folded stacks, speedscope,\n"
    ".cpuprofile, .nettrace, OTLP or .corecast: plain, gzip or zstd, or - for standard input.\n"
    "Several are added up. Self is a function's own share, and Total includes what it calls.\n"
    "\n" ORIGIN_HELP "\n" SELECTION_HELP "\n" SHAPE_HELP "\n"
    "Output:\n"
    "  --rows N|all             how many functions (default: 20, and all with --json)\n"
    "  --json                   print one JSON document instead of text\n"
    "\n"
    "Example:\n"
    "  corecast top shop.corecast --type cpu --thread worker --rows 10\n";

struct top_arguments {
    struct profile_arguments profile;
    word_list paths;
    struct connection_arguments connection;
    bool json;
    bool help;
};

CONNECTION_READERS(struct top_arguments, connection)
FLAG_SWITCH(read_json, struct top_arguments, json)
FLAG_SWITCH(read_help, struct top_arguments, help)

static const struct flag flags[] = {
    SELECTION_FLAGS,
    SHAPE_FLAGS,
    CONNECTION_FLAGS,
    ROWS_FLAG,
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool top_show(const struct profile *profile, const struct stack_sums *sums, uint32_t focus,
                     const struct top_arguments *arguments, struct error *error)
{
    size_t default_rows = arguments->json ? SIZE_MAX : DEFAULT_ROWS;
    size_t rows = arguments->profile.rows;
    struct top top = top_find(sums, &profile->dictionary, rows > 0 ? rows : default_rows);
    if (focus != NO_ID) {
        top_focus(&top, &profile->dictionary, focus);
    }
    if (arguments->json) {
        report_top_json(stdout, &top, &profile->warnings);
    } else {
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        report_top_terminal(stdout, &top, &terminal);
    }
    top_free(&top);
    return console_flush(error);
}

static bool top_make(const struct top_arguments *arguments, struct error *error)
{
    struct profile *profile = profile_new();
    struct stack_sums sums;
    uint32_t focus = NO_ID;
    bool good = origin_sum(profile, &arguments->paths, &arguments->connection, &arguments->profile,
                           &sums, error) &&
                shape_apply(&sums, 1, &arguments->profile.shape, &profile->dictionary, &focus,
                            &profile->warnings, error) &&
                top_show(profile, &sums, focus, arguments, error);
    console_warnings(&profile->warnings);
    stack_sums_free(&sums);
    profile_free(profile);
    return good;
}

static enum status top_command_run(int count, char **words)
{
    struct error error;
    struct top_arguments arguments = {0};
    enum status status = STATUS_SUCCESS;
    if (!flags_parse(flags, COUNT_OF(flags), count, words, &arguments, &arguments.paths, &error) ||
        !profile_arguments_check(&arguments.profile, &error) ||
        (!arguments.help && !origin_check(words[0], &arguments.paths, &arguments.connection,
                                          &arguments.profile, &error))) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!top_make(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    profile_arguments_free(&arguments.profile);
    ARRAY_FREE(arguments.paths);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "List the functions that use the most",
    .help = help,
    .run = top_command_run,
};
