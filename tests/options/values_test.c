#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "options/values.h"

static void a_size_is_decimal_only_with_a_plain_b(void **state)
{
    (void)state;
    const struct {
        const char *text;
        uint64_t bytes;
    } cases[] = {{"512", 512}, {"2kB", 2000},         {"2KiB", 2048},     {"2Ki", 2048},
                 {"2k", 2048}, {"1.5GB", 1500000000}, {"1.5Gi", 3 << 29}, {"512m", 512 << 20}};
    uint64_t bytes = 0;
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_true(flag_parse_size(cases[index].text, 1, UINT64_MAX, &bytes));
        assert_int_equal(bytes, cases[index].bytes);
    }
    assert_false(flag_parse_size("1KiB", 1025, UINT64_MAX, &bytes));
    assert_false(flag_parse_size("1iB", 1, UINT64_MAX, &bytes));
}

static void a_percentage_means_the_same_with_its_sign(void **state)
{
    (void)state;
    double bare = 0;
    double marked = 0;
    assert_true(flag_parse_percent("0.5", 0, 100, &bare));
    assert_true(flag_parse_percent("0.5%", 0, 100, &marked));
    assert_true(bare == 0.005 && marked == bare);
    assert_false(flag_parse_percent("%", 0, 100, &bare));
    assert_false(flag_parse_percent("101", 0, 100, &bare));
}

static void a_bare_duration_is_seconds(void **state)
{
    (void)state;
    int64_t duration = 0;
    assert_true(flag_parse_duration("90", 1, HOUR, &duration));
    assert_int_equal(duration, 90 * SECOND);
    assert_false(flag_parse_duration("61m", 1, HOUR, &duration));
    assert_false(flag_parse_duration("0", 1, HOUR, &duration));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_is_decimal_only_with_a_plain_b),
        cmocka_unit_test(a_percentage_means_the_same_with_its_sign),
        cmocka_unit_test(a_bare_duration_is_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
