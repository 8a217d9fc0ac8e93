// What a store holds for a selection, in the form that `info` takes from files.
#pragma once

#include "query/info.h"
#include "range/excerpt/excerpt.h"

#define INVENTORY_SERIES_LIMIT 500
#define INVENTORY_SPAN_LIMIT 1000000
#define INVENTORY_TIMELINE_SECONDS 1200 // of CPU time, and of time watched

// Gives the profile a summary for each series, and the timelines and spans unless they pass their
// limits. The reader shares the profile's dictionary and warnings.
bool inventory_read(struct profile *profile, const struct reader *reader,
                    const struct range_query *query, struct error *error);
