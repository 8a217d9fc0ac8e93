// The forecast: what each number of cores would do to each endpoint's latency.
// The same profile and options always give the same result. Method: docs/reference/forecast.md.
#pragma once

#include "base/progress.h"
#include "forecast/options.h"
#include "forecast/result.h"
#include "profile/profile.h"

// The result points into `profile` and `options`, so both must outlive it.
// Returns NULL on failure, and soon after `progress` is cancelled. `progress` may be NULL.
struct forecast *forecast_run(const struct profile *profile, const struct forecast_options *options,
                              const struct progress *progress, struct error *error);

// What a recording shows, with no replay: for holding a forecast to what then happened.
// Fills in only `options`, `recorded`, `evidence` and `warnings`, and these parts of `baseline`:
// `cores`, `throttled_share` (from the cgroup's counters; 0 without them) and the latencies,
// overall and by endpoint. Those are what a forecast predicts: the callers', or without their
// spans, the handlers' with the estimated wait before them.
struct forecast *forecast_measure(const struct profile *profile,
                                  const struct forecast_options *options, struct error *error);

void forecast_free(struct forecast *forecast); // accepts NULL
