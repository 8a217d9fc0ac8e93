#include "query/diff/tails.h"

#include <math.h>

#include "base/array.h"

// Past these the normal distribution is as good, and the continued fraction is slow.
#define NORMAL_FREEDOM 1e5
#define NORMAL_VARIANCE 1e4

#define MOST_TERMS 4000
#define TINY 1e-300

static double log_gamma(double value)
{
    int sign = 0; // lgamma() would write it to a global
    return lgamma_r(value, &sign);
}

// 1 + d1 / (1 + d2 / (1 + ...)) of DLMF 8.17.22, by Lentz's method.
static double beta_fraction(double a, double b, double x)
{
    double value = 1;
    double above = 1;
    double below = 0;
    for (int index = 1; index < MOST_TERMS; index++) {
        double m = floor(index / 2.0);
        double term = index % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
        term *= x / ((a + index - 1) * (a + index));
        below = 1 + term * below;
        below = 1 / (fabs(below) < TINY ? TINY : below);
        above = 1 + term / above;
        above = fabs(above) < TINY ? TINY : above;
        value *= above * below;
        if (fabs(above * below - 1) < 1e-13) {
            break;
        }
    }
    return value;
}

// The regularised incomplete beta function.
static double beta_share(double a, double b, double x)
{
    if (a <= 0 || x >= 1) {
        return 1;
    }
    if (x <= 0) {
        return 0;
    }
    double front = exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b));
    // The fraction converges quickly only below the distribution's middle.
    if (x < (a + 1) / (a + b + 2)) {
        return front / (a * beta_fraction(a, b, x));
    }
    return 1 - front / (b * beta_fraction(b, a, 1 - x));
}

double tail_binomial(double hits, double misses, double hit_chance)
{
    double trials = hits + misses;
    double variance = trials * hit_chance * (1 - hit_chance);
    if (variance > NORMAL_VARIANCE) {
        double distance = MAXIMUM(fabs(hits - trials * hit_chance) - 0.5, 0);
        return tail_student(distance / sqrt(variance), INFINITY);
    }
    double tail = hits > trials * hit_chance ? beta_share(hits, misses + 1, hit_chance)
                                             : beta_share(misses, hits + 1, 1 - hit_chance);
    return CLAMP(2 * tail, 0, 1);
}

double tail_student(double score, double freedom)
{
    if (freedom > NORMAL_FREEDOM) {
        return erfc(fabs(score) / M_SQRT2);
    }
    return beta_share(freedom / 2, 0.5, freedom / (freedom + score * score));
}

static int compare_tests(const void *left, const void *right)
{
    const struct test *a = left;
    const struct test *b = right;
    return ORDER(a->chance / a->weight, b->chance / b->weight);
}

double tail_holm_limit(struct test *tests, size_t count, double level)
{
    if (count > 1) {
        qsort(tests, count, sizeof *tests, compare_tests);
    }
    double remaining = 0;
    for (size_t rank = 0; rank < count; rank++) {
        remaining += tests[rank].weight;
    }
    double limit = -1;
    for (size_t rank = 0;
         rank < count && tests[rank].chance / tests[rank].weight * remaining <= level; rank++) {
        limit = tests[rank].chance / tests[rank].weight;
        remaining -= tests[rank].weight;
    }
    return limit;
}
