// The flags of the analyses that go step by step through time.
#pragma once

#include "options/profile_flags.h"
#include "range/history.h"

// It must be the first member of a command's arguments.
struct step_arguments {
    struct profile_arguments profile;
    int64_t step; // 0 when not given
    pattern_list functions;
    bool ranks_by_total;
};

bool step_flag_step(void *target, const char *value);
bool step_flag_function(void *target, const char *value);
bool step_flag_sort(void *target, const char *value);
bool step_flag_rows(void *target, const char *value);

// clang-format off
#define STEP_FLAG {"step", 0, "a duration from 1s to 366d, in whole seconds", step_flag_step}

#define HISTORY_FLAGS \
    SELECTION_FLAGS, \
    SHAPE_FLAGS, \
    STEP_FLAG, \
    {"function", 0, WANTS_PATTERN, step_flag_function}, \
    {"sort", 0, "self or total", step_flag_sort}, \
    {"rows", 0, "a whole number from 1 to 200", step_flag_rows}
// clang-format on

// They point into the arguments.
struct history_options step_arguments_history(const struct step_arguments *arguments);
void step_arguments_free(struct step_arguments *arguments);
