// How likely chance alone is to give a result: the tails of two distributions, and Holm's rule.
#pragma once

#include <stddef.h>

// Twice the smaller tail of a binomial, and at most 1. The counts need not be whole.
double tail_binomial(double hits, double misses, double hit_chance);

// Both tails of Student's t. With infinite freedom it is the normal distribution.
double tail_student(double score, double freedom);

struct test {
    double chance;
    double weight; // its claim on the risk; it must not depend on the outcome
};

// The largest chance over weight that Holm's weighted rule rejects, or -1 if it rejects none. The
// risk of even one wrong rejection is then at most `level`, however the tests depend on each other.
// Sorts the tests.
double tail_holm_limit(struct test *tests, size_t count, double level);
