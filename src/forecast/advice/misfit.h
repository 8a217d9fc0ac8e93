// Why a replay at the recorded size may be far from what was measured.
#pragma once

#include "forecast/instances.h"

// The likeliest cause and what to do about it, in whole sentences. Release it with free().
char *misfit_explain(const struct instance_set *instances);
