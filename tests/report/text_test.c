// Escaping, and figures.
#include <math.h>

#include "fixture.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

static void assert_made(char *made, const char *expected)
{
    assert_string_equal(made, expected);
    free(made);
}

static void controls_are_spelled_out(void **state)
{
    (void)state;
    assert_made(escape_controls("a\x1b[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
    assert_made(escape_controls("\xc2\x9b"), "\\u009b");
    assert_made(escape_controls("\xe2\x80\xae.\xe2\x80\xac"), "\\u202e.\\u202c");
    assert_made(escape_controls("\xe2\x81\xa6.\xe2\x81\xa9"), "\\u2066.\\u2069");
    assert_made(escape_controls("/café/注文"), "/café/注文");
}

static void bytes_that_are_not_utf8_never_pass(void **state)
{
    (void)state;
    assert_made(escape_controls("\x9b"), "\\x9b");
    assert_made(escape_controls("\xc0\x9b"), "\\xc0\\x9b");          // an overlong ESC
    assert_made(escape_controls("\xed\xa0\x80"), "\\xed\\xa0\\x80"); // a surrogate
    assert_made(escape_controls("\xe2\x80"), "\\xe2\\x80");          // cut off
}

static void long_names_keep_both_ends(void **state)
{
    (void)state;
    assert_made(escape_shortened("GET /orders", 11), "GET /orders");
    assert_made(escape_shortened("GET /api/v1/orders", 13), "GET /...rders");
    assert_made(escape_shortened("一二三四五六七八九", 9), "一...九");
}

static void figures_round_across_their_thresholds(void **state)
{
    (void)state;
    assert_string_equal(figure_number(0.0014).text, "0.001");
    assert_string_equal(figure_number(9.996).text, "10.0");
    assert_string_equal(figure_number(999.6).text, "1,000");
    assert_string_equal(figure_count(-1234567).text, "-1,234,567");
    assert_string_equal(figure_cores(1).text, "1 core");
    assert_string_equal(figure_cores(1023.125).text, "1023.125 cores");
    assert_string_equal(figure_seconds(0.9999).text, "1 s");
    assert_string_equal(figure_share(0).text, "0%");
    assert_string_equal(figure_share(0.0002).text, "<0.1%");
    assert_string_equal(figure_growth(0.104).text, "+10.4%");
    assert_string_equal(figure_growth(-1e-9).text, "0%");
    assert_string_equal(figure_growth(11.5).text, "12.5x");
    assert_string_equal(figure_number(NAN).text, "n/a");
    assert_string_equal(figure_number(1e300).text, "n/a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_are_spelled_out),
        cmocka_unit_test(bytes_that_are_not_utf8_never_pass),
        cmocka_unit_test(long_names_keep_both_ends),
        cmocka_unit_test(figures_round_across_their_thresholds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
