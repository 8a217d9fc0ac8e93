// CPU usage as a metric would show it: averaged over steps of time.
#pragma once

#include "forecast/instances.h"

// The highest, over the instances, of this percentile of the cores used in each step.
double usage_percentile(const struct instance_set *instances, int64_t step, double share);

// Fills in the usage series, and the stacks that run in the bursts.
void usage_measure(struct recorded *recorded, const struct instance_set *instances);
