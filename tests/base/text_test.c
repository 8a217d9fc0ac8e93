#include <stdlib.h>

#include "base/unicode.h"
#include "fixture.h"

static void all_zeroes_scans_as_an_empty_text(void **state)
{
    (void)state;
    struct text text = {0};
    assert_true(text_equals(text, ""));
    assert_true(text_ends_with(text, ""));
    assert_false(text_contains(text, "a"));
    assert_false(text_take_through(&text, "ab"));
    assert_int_equal(text_take_word(&text).size, 0);
    assert_int_equal(text_take_part(&text, ",").size, 0);
}

static void assert_repaired(struct text text, const char *expected)
{
    char *valid = unicode_repair(text);
    assert_string_equal(valid, expected);
    free(valid);
}

static void each_malformed_byte_is_replaced(void **state)
{
    (void)state;
    assert_repaired((struct text){0}, "");
    assert_repaired(text_of("caf\u00e9 \U0001f600\n"), "caf\u00e9 \U0001f600\n");
    assert_repaired((struct text){"a\0\xff", 3}, "a\ufffd\ufffd");
    assert_repaired(text_of("\xed\xa0\x80"), "\ufffd\ufffd\ufffd"); // a surrogate
    assert_repaired(text_of("\xe2\x82"), "\ufffd\ufffd");           // cut short
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_zeroes_scans_as_an_empty_text),
        cmocka_unit_test(each_malformed_byte_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
