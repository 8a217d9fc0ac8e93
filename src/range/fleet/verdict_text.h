// A verdict as one server leaves it for the others. Every bit of a number and every byte of a text
// comes back, which JSON wouldn't promise.
#pragma once

#include "range/fleet/verdict.h"

#define FLEET_VERDICT_FORMAT 1 // raise it with any change to a verdict's fields

char *fleet_verdict_format(const struct fleet_verdict *verdict);

// Leaves the verdict alone when it fails.
bool fleet_verdict_parse(struct fleet_verdict *verdict, const char *string);
