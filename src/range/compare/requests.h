// How many requests were served while an excerpt's profiles ran, by the stored spans.
#pragma once

#include "range/compare/parts.h"

#define COUNTED_SPAN_LIMIT 50000000

// Adds to a count for each part. A request is a SERVER or CONSUMER span that started while a
// profile of its instance ran, or of its service where spans and profiles name instances
// differently.
bool requests_count(const struct excerpt *excerpt, const interval_list *parts, uint64_t *counts,
                    struct error *error);
