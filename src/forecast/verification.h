// Holds a forecast to what was then measured. The rule is in docs/reference/verify.md.
#pragma once

#include "forecast/result.h"

struct claimed_endpoint {
    char *name;
    double requests; // in the recording that the forecast came from
    double cpu_ms;   // for each of them
    struct latency latency;
};

// What a forecast says of one size. It owns its text. Release it with claim_free().
struct claim {
    char *service;
    double cores;
    enum limit_kind limit_kind;
    bool restart;
    bool closed_loop;
    bool overloaded;
    bool meets_goals;
    enum latency_source source;
    double rate;       // requests a second, for each replica
    double mean_cores; // that this traffic takes
    double throttled_share;
    struct latency latency;
    ARRAY(struct claimed_endpoint) endpoints;
};

void claim_free(struct claim *claim);

enum outcome {
    OUTCOME_AS_FORECAST,
    OUTCOME_TOO_CAUTIOUS,
    OUTCOME_TOO_HOPEFUL,
    OUTCOME_TOO_FEW, // requests to judge by
};

struct endpoint_check {
    const char *name;
    size_t requests;
    struct latency forecast;
    struct latency measured;
    enum statistic statistic; // the one that is judged
    double allowed_ms;        // the most that it may be
    enum outcome outcome;
};

// It points into the claim and the measurement.
struct verification {
    const struct claim *claim;
    const struct forecast *measurement;
    bool holds;
    bool overloaded;       // the service used all of its limit
    bool unforeseen;       // and the forecast had left it room
    bool limit_known;      // the recording says what limit was in force
    bool throttling_known; // the recording has the cgroup's counters
    double rate;
    ARRAY(struct endpoint_check) endpoints; // those on both sides, by name
    note_list warnings;
};

// `measurement` is from forecast_measure(), and `limit_known` says that its recording carries the
// limit in force. Fails if no endpoint can be judged, or if the forecast held only for a service
// that had more cores. Free the result either way: its warnings may explain the failure.
bool verification_make(struct verification *verification, const struct claim *claim,
                       const struct forecast *measurement, bool limit_known, struct error *error);
void verification_free(struct verification *verification);

size_t verification_count(const struct verification *verification, enum outcome outcome);
