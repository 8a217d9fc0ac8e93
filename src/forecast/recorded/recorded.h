// The part of a forecast that is measured.
#pragma once

#include "forecast/instances.h"

void recorded_measure(struct recorded *recorded, const struct instance_set *instances,
                      const struct forecast_options *options);
void recorded_free(struct recorded *recorded);

// The latencies that callers had, estimated where they have no spans, and the counted throttling.
void recorded_as_candidate(struct candidate *candidate, const struct instance_set *instances);
