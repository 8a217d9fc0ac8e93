// corecast runtime: finds the action, and runs it.
#include "cli/runtime/runtime_command.h"

#include <string.h>

#include "cli/common/console.h"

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

static enum status runtime_command_run(int count, char **words)
{
    const char *name = count > 1 ? words[1] : "";
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        fputs(help, stdout);
        return STATUS_SUCCESS;
    }
    for (const struct command *const *action = actions; *action != NULL; action++) {
        if (strcmp((*action)->name, name) == 0) {
            char title[32];
            snprintf(title, sizeof title, "runtime %s", (*action)->name);
            words[1] = title;
            return (*action)->run(count - 1, words + 1);
        }
    }
    struct error error;
    error_set(&error, "Run 'corecast runtime --help' for all three.",
              "runtime takes an action first: plan, explain or audit");
    console_error(&error);
    return STATUS_WRONG_CALL;
}

const struct command runtime_command = {
    .name = "runtime",
    .summary = "Fit a runtime's GC heaps and threads to its cores",
    .help = help,
    .run = runtime_command_run,
};
