// The command line of `corecast forecast`, parsed and checked. It points into the arguments.
#pragma once

#include "cli/common/connection.h"
#include "options/forecast_flags.h"

struct forecast_arguments {
    struct forecast_flags flags;
    struct connection_arguments connection;
    word_list recordings;
    word_list spans;
    const char *output; // NULL: no HTML report
    bool json;
    bool help; // when set, the rest may be incomplete
};

// `words[0]` is the command's name. Free `arguments` whether or not this succeeds.
bool forecast_arguments_parse(struct forecast_arguments *arguments, int count, char **words,
                              struct error *error);
void forecast_arguments_free(struct forecast_arguments *arguments);
