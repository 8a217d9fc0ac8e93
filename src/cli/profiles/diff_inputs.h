// Reads both sides of a diff: each file is a profile, and a folder stands for the files in it.
#pragma once

#include "cli/profiles/diff_arguments.h"
#include "profile/profile.h"
#include "query/diff/intake.h"

struct diff_inputs {
    struct intake_result read;           // BASE's profiles, and then NEW's
    struct diff_input sides[DIFF_SIDES]; // they point into that
};

// The lengths and requests that flags give replace the files' own. Free `read` whatever the result.
bool diff_inputs_read(struct diff_inputs *inputs, struct profile *profile,
                      const struct diff_arguments *arguments, struct error *error);
