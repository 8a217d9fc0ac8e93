// The part of `corecast expect` that runs a command, and sets it beside the expectation.
#pragma once

#include "expect/tuning/version.h"
#include "options/flags.h"

struct measure_arguments {
    char **command; // ends with NULL; NULL when there is none
    const char *output;
    const char *machine;
    const char *name;
    word_list beside;
    int runs;     // 0 for the default
    size_t calls; // 0 to find out
    bool no_simulation;
};

struct flag_group measure_flags(struct measure_arguments *arguments);

// Refuses those flags without a command, and an output that would replace an input.
bool measure_arguments_check(const struct measure_arguments *arguments, const char *source,
                             struct error *error);

// Also writes the page, if one is wanted. The caller frees `versions`.
bool expect_measure(const struct measure_arguments *arguments,
                    const struct expectation *expectation, struct gaps *gaps,
                    version_list *versions, note_list *warnings, struct error *error);
