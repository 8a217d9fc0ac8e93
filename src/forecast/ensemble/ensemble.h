// Replays each size under every member, and gives the middle and the spread of what they find.
#pragma once

#include "forecast/ensemble/member.h"

// By statistic: the cautious end of an endpoint's latency as a share of growth over today's. Both
// sides of each ratio have the same bursts, so today's own spread is not charged to the size.
struct growth {
    double cautious[STATISTIC_COUNT];
};

struct ensemble;

// Fills in today's size, and how well its replay fits. The instances and the options must outlive
// it. NULL if the work was cancelled. After a later cancelling, sizes get void figures at once.
struct ensemble *ensemble_new(const struct instance_set *instances,
                              const struct forecast_options *options, struct candidate *today,
                              struct fit *fit);
void ensemble_free(struct ensemble *ensemble);

// Fills in all of a candidate but its impacted shares and `meets_goals`. `growths` gets one for
// each endpoint.
void ensemble_forecast(struct ensemble *ensemble, double cores, struct candidate *candidate,
                       struct growth *growths);
