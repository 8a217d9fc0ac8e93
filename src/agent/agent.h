// Profiles a host's services for as long as it runs, and sends what it records to a server.
//
//     agent_start(), then agent_step() until it is time to stop, then agent_stop()
#pragma once

#include "agent/discovery/discovery.h"
#include "agent/sender.h"
#include "record/record.h"

// What it points to must outlive the agent.
struct agent_options {
    struct discovery discovery;
    struct record_options record; // how to sample and name
    struct sender_options sender; // its `log` is the whole agent's
    double budget;                // a share of the host's CPUs
    int64_t piece;                // the length of a piece, and of a window
};

struct agent;

// NULL on failure. Once it has started, nothing is fatal: faults go to the log.
struct agent *agent_start(const struct agent_options *options, struct error *error);

// Takes a fraction of a second, or less if a signal is handled.
void agent_step(struct agent *agent);

// Ends the pieces, sends what it can within a few seconds, and frees the agent.
void agent_stop(struct agent *agent);
