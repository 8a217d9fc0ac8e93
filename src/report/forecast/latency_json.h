// A latency, as every JSON document gives it.
#pragma once

#include "forecast/result.h"
#include "report/document.h"

// A new reference; null unless the latency is known.
json_t *latency_json(const struct latency *latency);

// Reads one back. It is unknown unless every figure is there.
struct latency latency_json_read(const json_t *object);
