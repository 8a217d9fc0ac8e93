// Snapshots, such as heap in use, don't add up over time. Each series gives the mean of its
// profiles, and the series are added.
#pragma once

#include "range/excerpt/excerpt.h"

// The warnings that say so.
#define SNAPSHOTS_NOTE                                                                             \
    "Snapshots don't add up over time, so each series gives the mean of its profiles, and the "    \
    "series are added."
#define HANDOVER_NOTE "Some series took over from others, so each counts for its share of the time."

// Whether any series has a type that is a snapshot, or with `type` whether that is one.
bool snapshots_are_asked(const struct scope *scope, const char *type);

// As excerpt_stream(), with the request's rate set. Other types of the same profiles stay sums.
bool snapshots_stream(const struct excerpt *excerpt, struct interval range,
                      const struct sample_request *request, const struct sample_sink *sink,
                      struct error *error);
