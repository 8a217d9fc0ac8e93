#include "../base/fixture.h"
#include "profile/intervals.h"

static void test_a_union_is_in_order_and_bridged(void **state)
{
    (void)state;
    struct interval items[] = {{50, 60}, {0, 30}, {5, 10}, {45, 45}, {30, 35}, {62, 70}};
    interval_list list = {items, COUNT_OF(items), COUNT_OF(items)};
    intervals_merge(&list, 0);
    const struct interval merged[] = {{0, 35}, {50, 60}, {62, 70}};
    assert_int_equal(list.count, COUNT_OF(merged));
    assert_memory_equal(items, merged, sizeof merged);
    assert_int_equal(intervals_length(&list), 53);
    assert_int_equal(intervals_from(&list, 35), 0);
    assert_int_equal(intervals_from(&list, 36), 1);
    assert_int_equal(intervals_overlap(&list, 30, 63), 16);
    assert_int_equal(intervals_overlap(&list, 20, 10), 0);

    intervals_merge(&list, 2);
    assert_int_equal(list.count, 2);
    assert_int_equal(intervals_length(&list), 55);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_union_is_in_order_and_bridged)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
