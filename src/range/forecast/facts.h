// Says what a choice of windows covers of its range, and what it doesn't.
#pragma once

#include "range/forecast/reader.h"

// Fills in all but the facts' names and usage. `traffic` is what was asked for, or 0.
void range_facts_describe(struct range_facts *facts, const struct window_reader *reader,
                          const struct window_choice *choice, double traffic);

// Releases what that filled in.
void range_facts_clear(struct range_facts *facts);
