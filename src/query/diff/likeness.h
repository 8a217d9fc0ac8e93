// Whether profiles measure the same thing.
#pragma once

#include "query/diff/diff.h"

// Refuses unlike types, units and events. Gives the type and the finest unit. An empty profile is
// like any other.
bool diff_check_likeness(const struct diff_input inputs[DIFF_SIDES], const char **type,
                         const char **unit, note_list *warnings, struct error *error);
