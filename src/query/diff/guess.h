// What a comparison takes a profile to mean where the file doesn't say. Each guess gets a warning.
#pragma once

#include "query/sums.h"

#define WEIGHT_TYPE "weight"
#define GUESSED_TYPES 3

// speedscope's weights have a unit, but no kind. If the source has only those, this gives a copy
// that also offers them under the names that other formats use. The copy points into `types`.
struct sample_source guess_types(const struct sample_source *source,
                                 struct value_type types[GUESSED_TYPES]);

// For sums of CPU time without counts. If all are multiples of one period, it fills in the counts
// and returns that period in nanoseconds. Otherwise it returns 0.
int64_t guess_counts(struct stack_sums *sums);
