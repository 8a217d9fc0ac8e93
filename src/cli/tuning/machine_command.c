// corecast machine: measures this machine's roofs.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/progress_bar.h"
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
        JSON_HELP "\n"
    "Example:\n"
    "  corecast machine --json > machine.json\n";

struct machine_arguments {
    const char *saved;
    bool quick;
    const struct command_line *line;
};

FLAG_TEXT(read_saved, struct machine_arguments, saved)
FLAG_SWITCH(read_quick, struct machine_arguments, quick)

static const struct flag flags[] = {
    {"machine", 0, MACHINE_WANTS, read_saved},
    {"quick", 0, NULL, read_quick},
};

static bool arguments_check(const struct machine_arguments *arguments, struct error *error)
{
    return command_line_refuse_operands(arguments->line,
                                        "To show saved roofs, give --machine FILE.", error) &&
           (!arguments->quick || arguments->saved == NULL ||
            error_set(error, "Leave out one of them.",
                      "--quick measures, and --machine reads a file instead"));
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
    if (good && arguments->line->json) {
        document_write(stdout, report_machine_document(&machine, &warnings));
    } else if (good) {
        report_machine_terminal(stdout, &machine, &arguments->line->terminal);
    }
    good = good && console_flush(error);
    console_warnings(&warnings);
    notes_free(&warnings);
    return good;
}

static enum status machine_command_run(struct command_line *line, struct error *error)
{
    struct machine_arguments arguments = {.line = line};
    if (!command_line_parse(line, FLAG_GROUP(flags, &arguments), error) ||
        !arguments_check(&arguments, error)) {
        return STATUS_WRONG_CALL;
    }
    return status_of(machine_show(&arguments, error));
}

const struct command machine_command = {
    .name = "machine",
    .summary = "Measure this machine's peak FLOP/s, caches and memory",
    .help = help,
    .takes = TAKES_JSON,
    .run = machine_command_run,
};
