// corecast runtime: its help, and its actions.
#include "cli/runtime/runtime_command.h"

static const char help[] =
    "Fit a runtime's GC heaps and threads to its cores: .NET, the JVM, Go, Node and OpenMP.\n"
    "\n"
    "Usage: corecast runtime plan ...       split a machine between processes, and write settings\n"
    "       corecast runtime explain ...    say what a configuration really does\n"
    "       corecast runtime audit ...      check live processes, or a recording\n"
    "\n"
    "Each lists its flags with --help.\n"
    "\n"
    "Example:\n"
    "  corecast runtime plan --runtime dotnet --cpus 40 --processes 4\n";

static const struct command *const actions[] = {
    &runtime_explain_command,
    &runtime_plan_command,
    &runtime_audit_command,
    NULL,
};

const struct command runtime_command = {
    .name = "runtime",
    .summary = "Fit a runtime's GC heaps and threads to its cores",
    .help = help,
    .actions = actions,
};
