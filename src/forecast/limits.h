// How much work a forecast may take on. A replay's memory follows its requests, and its time
// follows those and their CPU time. Both are held in proportion to the records that were read, so
// that neither a small file nor an option can ask for hours or gigabytes.
#pragma once

#include "forecast/instances.h"

// Studying an instance takes time for its CPU time, so this comes before that.
bool limits_check_cpu(const struct instance_set *instances, struct error *error);

bool limits_check_windows(const struct instance_set *instances, int64_t window,
                          struct error *error);

// Of a replay of the studied instances, with its stand-ins and its traffic.
bool limits_check_replay(const struct instance_set *instances,
                         const struct forecast_options *options, struct error *error);
