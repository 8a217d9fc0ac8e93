// Seeded random numbers. The state is any 64-bit value.
#pragma once

#include <stdint.h>

uint64_t random_bits(uint64_t *state);

// Above 0 and below 1.
double random_uniform(uint64_t *state);

double random_exponential(uint64_t *state, double mean);

// With a mean of 1; `spread` is the standard deviation of the logarithm.
double random_log_normal(uint64_t *state, double spread);
