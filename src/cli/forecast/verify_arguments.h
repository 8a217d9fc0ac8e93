// The command line of `corecast verify`, parsed and checked. It points into the arguments.
#pragma once

#include <stdint.h>

#include "cli/common/connection.h"
#include "options/forecast_flags.h"

struct verify_arguments {
    struct forecast_flags range;
    struct connection_arguments connection;
    const char *forecast;
    word_list recordings;
    word_list spans;
    const char *service_name; // NULL: find it from the data
    double cores;             // 0: the advised size
    bool json;
    bool help; // when set, the rest may be incomplete

    // For really running the service.
    const char *load; // NULL: compare with `recordings` instead
    char **service;   // ends with NULL
    const char *otlp; // NULL: the default address, unless there are `spans`
    const char *output;
    int64_t settle;
};

// `words[0]` is the command's name, and NULL follows the last. Free `arguments` whether or not this
// succeeds.
bool verify_arguments_parse(struct verify_arguments *arguments, int count, char **words,
                            struct error *error);
void verify_arguments_free(struct verify_arguments *arguments);
