// The command line of corecast agent.
#pragma once

#include "agent/agent.h"
#include "cli/common/command_line.h"

// It points into the words that it was parsed from.
struct agent_arguments {
    struct agent_options options; // without what has to be opened or looked up
    const char *cgroup_root;
    bool list;
    const struct command_line *line;
};

// As command_line_parse(). Free the arguments whatever the result.
bool agent_arguments_parse(struct agent_arguments *arguments, struct command_line *line,
                           struct error *error);
void agent_arguments_free(struct agent_arguments *arguments);
