// corecast machine: measures this machine's roofs.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/progress_bar.h"
#include "options/flags.h"
#include "probe/machine/machine.h"
#include "report/document.h"
#include "report/tuning/machine.h"

static const char help[] =
    "Measure this machine's roofs: peak FLOP/s for each vector width; the size, bandwidth and\n"
    "latency of each cache and of memory; and how they scale over cores.\n"
    "\n"
    "Usage: corecast machine [--quick | --machine FILE] [--json]\n"
    "\n"
    "It takes a few seconds, on the CPUs that it may use: choose them with taskset.\n"
    "\n"
    "  --quick                  fewer trials, and no latencies or effective sizes\n" MACHINE_HELP
    "  --json                   print one JSON document instead of text\n"
    "\n"
    "Example:\n"
    "  corecast machine --json > machine.json\n";

struct machine_arguments {
    const char *saved;
    bool quick;
    bool json;
    bool help;
};

FLAG_TEXT(read_saved, struct machine_arguments, saved)
FLAG_SWITCH(read_quick, struct machine_arguments, quick)
FLAG_SWITCH(read_json, struct machine_arguments, json)
FLAG_SWITCH(read_help, struct machine_arguments, help)

static const struct flag flags[] = {
    {"machine", 0, MACHINE_WANTS, read_saved},
    {"quick", 0, NULL, read_quick},
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool arguments_read(int count, char **words, struct machine_arguments *arguments,
                           struct error *error)
{
    word_list operands = {0};
    bool good = flags_parse(flags, COUNT_OF(flags), count, words, arguments, &operands, error);
    if (good && operands.count > 0) {
        good = error_set(error, "To show saved roofs, give --machine FILE.",
                         "'machine' takes no operand, but got '%s'", operands.items[0]);
    } else if (good && arguments->quick && arguments->saved != NULL) {
        good = error_set(error, "Leave out one of them.",
                         "--quick measures, and --machine reads a file instead");
    }
    ARRAY_FREE(operands);
    return good;
}

static bool machine_show(const struct machine_arguments *arguments, struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct machine_options options = {.quick = arguments->quick, .progress = &bar.progress};
    struct machine machine;
    note_list warnings = {0};
    bool good = machine_obtain(arguments->saved, &options, &machine, &warnings, error);
    progress_bar_clear(&bar);
    if (good && arguments->json) {
        document_write(stdout, report_machine_document(&machine, &warnings));
    } else if (good) {
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        report_machine_terminal(stdout, &machine, &terminal);
    }
    good = good && console_flush(error);
    console_warnings(&warnings);
    notes_free(&warnings);
    return good;
}

static enum status machine_command_run(int count, char **words)
{
    struct error error;
    struct machine_arguments arguments = {0};
    if (!arguments_read(count, words, &arguments, &error)) {
        console_error(&error);
        return STATUS_WRONG_CALL;
    }
    if (arguments.help) {
        fputs(help, stdout);
    } else if (!machine_show(&arguments, &error)) {
        console_error(&error);
        return STATUS_FAILED;
    }
    return STATUS_SUCCESS;
}

const struct command machine_command = {
    .name = "machine",
    .summary = "Measure this machine's peak FLOP/s, caches and memory",
    .help = help,
    .run = machine_command_run,
};
