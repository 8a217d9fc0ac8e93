// Plans what to record within the user's rights.
#pragma once

#include "record/kernel/events.h"
#include "record/record.h"

// The summary learns what will be watched, and gets a warning for each thing that is left out.
bool event_plan_make(const struct record_options *options, struct event_plan *plan,
                     struct record_summary *summary, struct error *error);
