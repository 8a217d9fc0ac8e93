// The names that flags, JSON and reports give to the forecast's choices.
#pragma once

#include "forecast/result.h"

const char *limit_kind_name(enum limit_kind kind);
const char *aggregate_name(enum aggregate aggregate);

// These give NULL for "none" and "unknown".
const char *attribution_name(enum attribution attribution);
const char *latency_source_name(enum latency_source source);
const char *provisioning_name(enum provisioning provisioning);
