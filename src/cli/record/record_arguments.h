// The command line of `corecast record`, parsed and checked. It points into the arguments.
#pragma once

#include "options/flags.h"
#include "record/record.h"

struct record_arguments {
    struct record_options options; // without its callback
    word_list command;             // ends with NULL, if there is one
    int targets;                   // how many were named
    const char *output;
    const char *otlp;         // NULL: no spans
    const char *otlp_forward; // may be NULL
    bool json;
    bool help; // when set, the rest may be incomplete
};

// `words[0]` is the command's name. Free `arguments` whether or not this succeeds.
bool record_arguments_parse(struct record_arguments *arguments, int count, char **words,
                            struct error *error);
void record_arguments_free(struct record_arguments *arguments);

// "auto", "dwarf" or "fp".
bool record_parse_stacks(const char *value, enum stack_method *method);
