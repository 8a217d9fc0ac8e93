#include "../base/fixture.h"

#include <math.h>

#include "base/memory.h"
#include "query/diff/tails.h"

static void assert_near(double found, double expected, double share)
{
    if (!(fabs(found - expected) <= share * expected)) {
        fail_msg("%.12g is not %.12g", found, expected);
    }
}

static double tail_by_sum(int hits, int trials, double chance)
{
    double sum = 0;
    for (int count = hits; count <= trials; count++) {
        sum += exp(lgamma(trials + 1) - lgamma(count + 1) - lgamma(trials - count + 1) +
                   count * log(chance) + (trials - count) * log1p(-chance));
    }
    return sum;
}

static void the_binomial_tail_is_the_sum_of_its_terms(void **state)
{
    (void)state;
    static const double chances[] = {0.01, 0.3, 0.5, 0.9};
    for (size_t index = 0; index < COUNT_OF(chances); index++) {
        for (int trials = 1; trials < 400; trials = trials * 3 / 2 + 1) {
            for (int hits = (int)(trials * chances[index]) + 1; hits <= MINIMUM(trials, 120);
                 hits++) {
                double expected = fmin(1, 2 * tail_by_sum(hits, trials, chances[index]));
                assert_near(tail_binomial(hits, trials - hits, chances[index]), expected, 1e-8);
                assert_near(tail_binomial(trials - hits, hits, 1 - chances[index]), expected, 1e-8);
            }
        }
    }
    assert_near(tail_binomial(19900, 19300, 0.5), 2 * tail_by_sum(19900, 39200, 0.5), 1e-6);
    assert_near(tail_binomial(50500, 49500, 0.5), 2 * tail_by_sum(50500, 100000, 0.5), 1e-3);
    assert_near(tail_binomial(1e18, 1e18, 0.5), 1, 0);
}

static void the_t_tail_matches_its_tables(void **state)
{
    (void)state;
    assert_near(tail_student(12.706, 1), 0.05, 1e-3);
    assert_near(tail_student(-2.776, 4), 0.05, 1e-3);
    assert_near(tail_student(3.169, 10), 0.01, 1e-3);
    assert_near(tail_student(1.96, 9e4), 0.05, 1e-3);
    assert_near(tail_student(1.96, INFINITY), 0.05, 1e-3);
    assert_near(tail_student(0, 3), 1, 0);
}

static void holm_stops_at_the_first_that_fails(void **state)
{
    (void)state;
    struct test even[] = {{0.04, 1}, {0.01, 1}, {0.03, 1}, {0.005, 1}};
    assert_near(tail_holm_limit(even, 4, 0.05), 0.01, 0);
    assert_near(tail_holm_limit((struct test[]){{0.04, 1}, {0.02, 1}}, 2, 0.05), 0.04, 0);
    assert_true(tail_holm_limit((struct test[]){{0.03, 1}, {0.03, 1}}, 2, 0.05) < 0);
    assert_near(tail_holm_limit((struct test[]){{0.06, 1}, {0.03, 3}}, 2, 0.05), 0.01, 1e-12);
    assert_true(tail_holm_limit(NULL, 0, 0.05) < 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_binomial_tail_is_the_sum_of_its_terms),
        cmocka_unit_test(the_t_tail_matches_its_tables),
        cmocka_unit_test(holm_stops_at_the_first_that_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
