// Sorting and percentiles of doubles, none of which is NAN, and divisors of whole numbers.
#pragma once

#include <stdint.h>

#include "base/array.h"

typedef ARRAY(double) number_list;

void numbers_sort(double *numbers, size_t count); // ascending

// Sorts them and gives their nearest-rank percentile, or 0 if there are none.
double numbers_percentile(double *numbers, size_t count, double share);

// Sorts them and gives the middle one, or the mean of the middle two. There must be some.
double numbers_median(double *numbers, size_t count);

uint64_t greatest_common_divisor(uint64_t one, uint64_t other);
