// A subcommand. Each has a file of its own, and a row in main.c's table.
#pragma once

#include "cli/common/command_line.h"

enum status {
    STATUS_SUCCESS = 0,
    STATUS_FAILED = 1,     // a failed run, or bad input
    STATUS_WRONG_CALL = 2, // the command line is at fault
    STATUS_GATE_TRIPPED = 3,
};

static inline enum status status_of(bool succeeded)
{
    return succeeded ? STATUS_SUCCESS : STATUS_FAILED;
}

struct command {
    const char *name;    // an action's has its command's first: "runtime plan"
    const char *summary; // one line, for the list of commands
    const char *help;    // the whole of --help, with an example
    unsigned takes;      // of enum command_takes
    // main() shows the error of a wrong call or a failure, or the help if the line asks for that.
    enum status (*run)(struct command_line *line, struct error *error);
    // In place of `run`: the commands that its next word chooses from. NULL ends them.
    const struct command *const *actions;
};

extern const struct command record_command;
extern const struct command forecast_command;
extern const struct command verify_command;
extern const struct command top_command;
extern const struct command flame_command;
extern const struct command diff_command;
extern const struct command convert_command;
extern const struct command info_command;
extern const struct command view_command;
extern const struct command serve_command;
extern const struct command agent_command;
extern const struct command upload_command;
extern const struct command fleet_command;
extern const struct command history_command;
extern const struct command store_command;
extern const struct command machine_command;
extern const struct command expect_command;
extern const struct command scaling_command;
extern const struct command runtime_command;
extern const struct command doctor_command;
