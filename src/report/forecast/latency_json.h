// A latency, as every JSON document gives it.
#pragma once

#include "forecast/result.h"
#include "report/document.h"

// A new reference; null unless the latency is known.
json_t *latency_json(const struct latency *latency);
