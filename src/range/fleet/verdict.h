// A forecast, cut down to a row of the fleet. It owns its text.
#pragma once

#include "forecast/advice/confidence.h"

struct fleet_verdict {
    bool is_advised;
    char *reason; // when not advised; NULL if no forecast was asked for
    enum provisioning provisioning;
    double present_cores; // as the forecast took it; 0 without one
    struct confidence confidence;
    note_list warnings;

    // The rest holds only when a size is advised.
    double limit_cores;
    double request_cores;
    double saved_cores;
    double traffic;
    char *endpoint; // the one that binds
    double p99_today;
    double p99_then;
    double p99_then_high;
};

struct fleet_verdict fleet_verdict_of(const struct forecast *forecast);
struct fleet_verdict fleet_verdict_copy(const struct fleet_verdict *verdict);
void fleet_verdict_free(struct fleet_verdict *verdict);
