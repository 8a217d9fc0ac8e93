// Histograms of how many cores were active, by window, for the service and for each endpoint.
#pragma once

#include "forecast/instances.h"

// Fills in `windows` and the histograms. The recorded endpoints must be there already.
void concurrency_measure(struct recorded *recorded, const struct instance_set *instances,
                         const struct forecast_options *options);

// The share of the time in which more than `cores` were active.
double concurrency_impacted(const histogram *seconds, double cores);
