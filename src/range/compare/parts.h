// Cuts an excerpt into a few parts in time, whose spread shows how noisy it is. Their number
// doesn't grow with the range, and cuts fall on round times, where a store has sums ready.
#pragma once

#include "range/excerpt/excerpt.h"

#define PART_LIMIT 12

// The parts follow one another, cover the whole range, and each has a profile's start in it unless
// it is the only one. Free them whatever the result.
bool parts_find(const struct excerpt *excerpt, interval_list *parts, uint64_t *profiles,
                struct error *error);
