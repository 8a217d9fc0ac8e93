// The command line of `corecast record`, parsed and checked. It points into the arguments.
#pragma once

#include "cli/common/command_line.h"
#include "record/record.h"

struct record_arguments {
    struct record_options options; // without its callback
    int targets;                   // how many were named
    const char *output;
    const char *otlp;         // NULL: no spans
    const char *otlp_forward; // may be NULL
    const struct command_line *line;
};

// As command_line_parse().
bool record_arguments_parse(struct record_arguments *arguments, struct command_line *line,
                            struct error *error);
