// Flaws in a recording so grave that no size should be advised from it.
#pragma once

#include "forecast/instances.h"

// Whether an instance has bursts that the quota it is said to have had would have stopped.
bool doubts_refute_quota(const struct instance_set *instances);

// The flaw and what to do about it, or NULL. Release it with free().
char *doubts_find(const struct forecast *forecast, const struct instance_set *instances);
