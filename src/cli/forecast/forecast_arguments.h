// The command line of `corecast forecast`, parsed and checked. It points into the arguments.
#pragma once

#include "cli/common/command_line.h"
#include "options/forecast_flags.h"

struct forecast_arguments {
    struct forecast_flags flags;
    word_list spans;
    const char *output; // NULL: no HTML report
    const struct command_line *line;
};

// As command_line_parse(). Free the arguments whatever the result.
bool forecast_arguments_parse(struct forecast_arguments *arguments, struct command_line *line,
                              struct error *error);
void forecast_arguments_free(struct forecast_arguments *arguments);
