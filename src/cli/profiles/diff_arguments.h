// The command line of corecast diff.
#pragma once

#include "cli/common/command_line.h"
#include "options/diff_flags.h"

struct side_arguments {
    word_list paths;          // files and folders
    word_list requests;       // numbers, or files of spans: one for the side, or for each profile
    ARRAY(int64_t) durations; // the same
};

struct diff_arguments {
    struct diff_choices choices;
    struct side_arguments sides[DIFF_SIDES];
    const char *service;
    const char *output;
    bool markdown;
    bool csv;
    const struct command_line *line;
};

extern const char diff_help[];

// As command_line_parse(). Free the arguments whatever the result.
bool diff_arguments_parse(struct diff_arguments *arguments, struct command_line *line,
                          struct error *error);
void diff_arguments_free(struct diff_arguments *arguments);

// Digits and nothing else. It tells a number of requests from a file's name.
bool diff_whole_number(const char *value, uint64_t *number);
