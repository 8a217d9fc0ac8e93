// corecast top: lists the functions that the samples of files, or of a server, are in.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/profiles/origin.h"
#include "report/document.h"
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
    "  --rows N|all             how many functions (default: 20, and all with --json)\n" JSON_HELP
    "\n"
    "Example:\n"
    "  corecast top shop.corecast --type cpu --thread worker --rows 10\n";

struct top_arguments {
    struct profile_arguments profile;
    const struct command_line *line;
};

static const struct flag flags[] = {
    SELECTION_FLAGS,
    SHAPE_FLAGS,
    ROWS_FLAG,
};

static bool top_show(const struct profile *profile, const struct stack_sums *sums, uint32_t focus,
                     const struct top_arguments *arguments, struct error *error)
{
    size_t default_rows = arguments->line->json ? SIZE_MAX : DEFAULT_ROWS;
    size_t rows = arguments->profile.rows;
    struct top top = top_find(sums, &profile->dictionary, rows > 0 ? rows : default_rows);
    if (focus != NO_ID) {
        top_focus(&top, &profile->dictionary, focus);
    }
    if (arguments->line->json) {
        document_write(stdout, report_top_document(&top, &profile->warnings));
    } else {
        report_top_terminal(stdout, &top, &arguments->line->terminal);
    }
    top_free(&top);
    return console_flush(error);
}

static bool top_make(const struct top_arguments *arguments, struct error *error)
{
    struct profile *profile = profile_new();
    struct stack_sums sums;
    uint32_t focus = NO_ID;
    bool good = origin_sum(profile, arguments->line, &arguments->profile, &sums, error) &&
                shape_apply(&sums, 1, &arguments->profile.shape, &profile->dictionary, &focus,
                            &profile->warnings, error) &&
                top_show(profile, &sums, focus, arguments, error);
    console_warnings(&profile->warnings);
    stack_sums_free(&sums);
    profile_free(profile);
    return good;
}

static enum status top_command_run(struct command_line *line, struct error *error)
{
    struct top_arguments arguments = {.line = line};
    enum status status = STATUS_WRONG_CALL;
    if (command_line_parse(line, FLAG_GROUP(flags, &arguments), error) &&
        origin_check(line, &arguments.profile, error)) {
        status = status_of(top_make(&arguments, error));
    }
    profile_arguments_free(&arguments.profile);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "List the functions that use the most",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = top_command_run,
};
