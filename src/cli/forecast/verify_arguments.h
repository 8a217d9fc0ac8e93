// The command line of `corecast verify`, parsed and checked. It points into the arguments.
#pragma once

#include "cli/common/command_line.h"
#include "options/forecast_flags.h"

struct verify_arguments {
    struct forecast_flags range;
    const char *forecast;
    word_list recordings; // a part of the line's operands
    word_list spans;
    const char *service_name; // NULL: find it from the data
    double cores;             // 0: the advised size
    const struct command_line *line;

    // For really running the service.
    const char *load; // NULL: compare with `recordings` instead
    const char *otlp; // NULL: the default address, unless there are `spans`
    const char *output;
    int64_t settle;
};

// As command_line_parse(). Free the arguments whatever the result.
bool verify_arguments_parse(struct verify_arguments *arguments, struct command_line *line,
                            struct error *error);
void verify_arguments_free(struct verify_arguments *arguments);
