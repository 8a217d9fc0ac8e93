// A profile's values as people read them.
#pragma once

#include "base/units.h"
#include "query/sums.h"

// "4.67 s", "-120 ms", "1.5 MiB" or "12,480", by the unit.
struct short_text value_figure(double value, const char *unit);

// "Total samples: 100 (1 s)". Release it with free().
char *value_title(const struct stack_sums *sums);
