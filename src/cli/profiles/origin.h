// Where a command's profiles come from: files, or a range of a server.
#pragma once

#include "cli/common/command_line.h"
#include "cli/common/progress_bar.h"
#include "options/profile_flags.h"
#include "range/steps.h"

#define ORIGIN_HELP                                                                                \
    "From a server, by default over the last hour:\n" CONNECTION_HELP SELECT_HELP WEIGHT_HELP

// Refuses a call with both files and a server or with neither, and flags that are for the other.
bool origin_check(const struct command_line *line, const struct profile_arguments *arguments,
                  struct error *error);

// A server that is being read, with a progress bar. It must not move.
struct origin {
    struct reader reader; // with the profile's dictionary and warnings
    struct range_query query;
    struct progress_bar bar;
};

// Close it whatever the result, and before printing.
bool origin_open(struct origin *origin, struct profile *profile,
                 const struct connection_arguments *connection,
                 const struct profile_arguments *arguments, int64_t usual_length,
                 struct error *error);
void origin_close(struct origin *origin);

// The selected samples of either, added up. Free the sums whatever the result.
bool origin_sum(struct profile *profile, const struct command_line *line,
                const struct profile_arguments *arguments, struct stack_sums *sums,
                struct error *error);
