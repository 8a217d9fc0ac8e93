// The command line of corecast agent.
#pragma once

#include "agent/agent.h"
#include "cli/common/connection.h"

// It points into the words that it was parsed from.
struct agent_arguments {
    struct agent_options options; // without what has to be opened or looked up
    struct connection_arguments connection;
    const char *cgroup_root;
    bool jvm_attach;
    bool list;
    bool json;
    bool help;
};

// Free them whether or not this succeeds.
bool agent_arguments_parse(struct agent_arguments *arguments, int count, char **words,
                           struct error *error);
void agent_arguments_free(struct agent_arguments *arguments);
