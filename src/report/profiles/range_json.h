// What the documents about a store's ranges share. Times are in milliseconds since the epoch, since
// a JavaScript number can't hold nanoseconds. Each function returns a new reference.
#pragma once

#include <jansson.h>

#include "range/steps.h"

// Sets `from_ms` and `to_ms`, rounded outwards.
void range_set(json_t *object, struct interval range);

// Sets those, `step_seconds`, and `times_ms`: where each step starts.
void range_set_steps(json_t *object, const struct steps *steps);

// With nine digits however small it is; null if it isn't finite.
json_t *range_number(double value);
