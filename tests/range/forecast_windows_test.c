// Which windows of a long range are replayed.
#include <string.h>

#include "../base/fixture.h"
#include "base/random.h"
#include "range/forecast/windows.h"

#define START (INT64_C(1800000000) * SECOND) // on a minute
#define PIECE (10 * SECOND)

static void add_pieces(stretch_list *stretches, int count, double cores, bool has_scheduler,
                       double quota)
{
    for (int index = 0; index < count; index++) {
        int64_t start = stretches->count > 0 ? ARRAY_LAST(*stretches).interval.end : START;
        ARRAY_PUSH(*stretches, (struct stretch){.interval = {start, start + PIECE},
                                                .has_scheduler = has_scheduler,
                                                .cpu = (int64_t)(cores * PIECE),
                                                .cpus = 8,
                                                .quota = (int64_t)(quota * 100 * MILLISECOND),
                                                .period = 100 * MILLISECOND});
    }
}

static struct timeline_window *add_window(window_list *windows, double cores, bool has_scheduler)
{
    int64_t start = START + (int64_t)windows->count * 10 * MINUTE;
    ARRAY_PUSH(*windows, (struct timeline_window){.interval = {start, start + PIECE},
                                                  .length = PIECE,
                                                  .cpu = (int64_t)(cores * PIECE),
                                                  .periods = 100,
                                                  .has_scheduler = has_scheduler,
                                                  .has_spans = true});
    return &ARRAY_LAST(*windows);
}

// The cores of the chosen windows are listed as text.
static void expect_choice(window_list *windows, double peak, double shortfall, const char *expected)
{
    struct window_choice choice = windows_choose(windows, peak);
    char found[256] = "";
    ARRAY_EACH (index, choice.windows) {
        size_t length = strlen(found);
        snprintf(found + length, sizeof found - length, "%s%g", length > 0 ? " " : "",
                 (double)windows->items[*index].cpu / PIECE);
    }
    assert_string_equal(found, expected);
    assert_float_equal(choice.shortfall, shortfall, 1e-6);
    ARRAY_FREE(choice.windows);
}

static void a_recording_of_some_minutes_is_one_window(void **state)
{
    (void)state;
    stretch_list stretches = {0};
    add_pieces(&stretches, 30, 0.5, true, 0);
    window_list windows = windows_cut(&stretches, 3);
    assert_int_equal(windows.count, 1);
    assert_int_equal(windows.items[0].series, 3);
    assert_int_equal(windows.items[0].length, 5 * MINUTE);
    assert_int_equal(windows.items[0].cpu, 150 * SECOND);
    assert_true(windows.items[0].reach.end > windows.items[0].interval.end);
    ARRAY_FREE(windows);
    ARRAY_FREE(stretches);
}

static void a_long_run_is_cut_at_the_minutes(void **state)
{
    (void)state;
    stretch_list stretches = {0};
    add_pieces(&stretches, 61, 0.5, false, 0);
    window_list windows = windows_cut(&stretches, 0);
    assert_int_equal(windows.count, 10);
    ARRAY_EACH (window, windows) {
        assert_int_equal(window->interval.start % MINUTE, 0);
        assert_int_equal(window->length, window == &ARRAY_LAST(windows) ? MINUTE + PIECE : MINUTE);
    }
    ARRAY_FREE(windows);
    ARRAY_FREE(stretches);
}

static void a_window_has_one_kind_of_evidence_and_one_size(void **state)
{
    (void)state;
    stretch_list stretches = {0};
    add_pieces(&stretches, 2, 0.5, false, 2);
    add_pieces(&stretches, 1, 0.5, true, 2);
    add_pieces(&stretches, 2, 0.5, true, 1);
    window_list windows = windows_cut(&stretches, 0);
    assert_int_equal(windows.count, 3);
    const struct timeline_window *middle = &windows.items[1];
    assert_true(middle->has_scheduler && !windows.items[0].has_scheduler);
    assert_int_equal(middle->reach.start, START + 2 * PIECE);
    assert_int_equal(middle->reach.end, START + 3 * PIECE);
    assert_float_equal(cpu_size_cores(middle->size), 2, 0);
    assert_float_equal(cpu_size_cores(windows.items[2].size), 1, 0);
    ARRAY_FREE(windows);
    ARRAY_FREE(stretches);
}

static void calm_windows_never_water_the_peak_down(void **state)
{
    (void)state;
    window_list windows = {0};
    for (int index = 0; index < 100; index++) {
        add_window(&windows, 0.8, true);
    }
    add_window(&windows, 0.95, true);
    add_window(&windows, 1, true);
    expect_choice(&windows, 1, 1, "1 0.95");
    expect_choice(&windows, 1.5, 1.55, "1 0.95");
    ARRAY_FREE(windows);
}

static void a_moment_does_not_pass_for_the_peak(void **state)
{
    (void)state;
    window_list windows = {0};
    add_window(&windows, 0.02, true)->length = SECOND / 10;
    add_window(&windows, 0.5, true);
    expect_choice(&windows, 0.5, 1, "0.5");
    ARRAY_FREE(windows);
}

static void samples_are_taken_only_where_events_are_far_from_the_peak(void **state)
{
    (void)state;
    window_list windows = {0};
    add_window(&windows, 1, false);
    add_window(&windows, 0.5, true);
    expect_choice(&windows, 1, 1, "1");
    add_window(&windows, 0.85, true);
    expect_choice(&windows, 1, 1.2, "0.85");
    ARRAY_FREE(windows);
}

static void an_old_version_is_taken_only_where_the_present_one_is_far_from_the_peak(void **state)
{
    (void)state;
    window_list windows = {0};
    add_window(&windows, 1, true)->is_old_version = true;
    add_window(&windows, 0.4, true);
    expect_choice(&windows, 1, 1, "1");
    add_window(&windows, 0.95, true);
    expect_choice(&windows, 1, 1, "0.95");
    ARRAY_FREE(windows);
}

static void a_peak_without_spans_is_missed(void **state)
{
    (void)state;
    window_list windows = {0};
    struct timeline_window *peak = add_window(&windows, 1, true);
    peak->holds_peak = true;
    peak->has_spans = false;
    add_window(&windows, 0.25, true);
    expect_choice(&windows, 1, 4, "0.25");
    ARRAY_FREE(windows);
}

static void the_most_throttled_window_joins_the_busiest(void **state)
{
    (void)state;
    window_list own = {0};
    for (int index = 0; index < 100; index++) {
        add_window(&own, 0.7, true);
    }
    add_window(&own, 0.3, true)->throttled_periods = 30;
    add_window(&own, 1, true)->throttled_periods = 10;
    window_list shortlist = {0};
    windows_shortlist(&own, &shortlist);
    assert_in_range(shortlist.count, 2, 40);
    expect_choice(&shortlist, 1, 1, "1 0.3");
    ARRAY_FREE(shortlist);
    ARRAY_FREE(own);
}

static window_list make_day(struct random *random, size_t series)
{
    stretch_list stretches = {0};
    while (stretches.count < 8640) {
        add_pieces(&stretches, 1 + (int)random_below(random, 60), 4 * random_unit(random), false,
                   0);
        add_pieces(&stretches, 1, 4 * random_unit(random), true, 0);
    }
    window_list windows = windows_cut(&stretches, series);
    int64_t length = 0;
    ARRAY_EACH (window, windows) {
        window->has_spans = random_below(random, 4) > 0;
        length += window->length;
    }
    assert_int_equal(length, (int64_t)stretches.count * PIECE);
    ARRAY_FREE(stretches);
    return windows;
}

static void any_choice_is_bounded_unmixed_and_independent_of_order(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct random random = {seed};
        window_list windows = {0};
        for (size_t series = 0; series < 5; series++) {
            window_list own = make_day(&random, series);
            windows_shortlist(&own, &windows);
            ARRAY_FREE(own);
        }
        window_list reversed = {0};
        for (size_t index = windows.count; index-- > 0;) {
            ARRAY_PUSH(reversed, windows.items[index]);
        }
        double peak = 3 + 3 * random_unit(&random);
        struct window_choice choice = windows_choose(&windows, peak);
        struct window_choice again = windows_choose(&reversed, peak);
        assert_in_range(choice.windows.count, 1, CHOICE_MOST_WINDOWS);
        assert_int_equal(again.windows.count, choice.windows.count);
        struct timeline_window sum = {0};
        for (size_t place = 0; place < choice.windows.count; place++) {
            const struct timeline_window *window = &windows.items[choice.windows.items[place]];
            const struct timeline_window *other = &reversed.items[again.windows.items[place]];
            assert_true(window->series == other->series &&
                        window->interval.start == other->interval.start && window->has_spans);
            assert_int_equal(window->has_scheduler,
                             windows.items[choice.windows.items[0]].has_scheduler);
            sum.length += window->length;
            sum.cpu += window->cpu;
        }
        assert_true(choice.windows.count == 1 ||
                    (sum.length <= CHOICE_MOST_TIME && sum.cpu <= CHOICE_MOST_CPU));
        assert_true(choice.shortfall * usage_load(sum.cpu, sum.length) >= PEAK_TOLERANCE * peak);
        ARRAY_FREE(choice.windows);
        ARRAY_FREE(again.windows);
        ARRAY_FREE(reversed);
        ARRAY_FREE(windows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recording_of_some_minutes_is_one_window),
        cmocka_unit_test(a_long_run_is_cut_at_the_minutes),
        cmocka_unit_test(a_window_has_one_kind_of_evidence_and_one_size),
        cmocka_unit_test(calm_windows_never_water_the_peak_down),
        cmocka_unit_test(a_moment_does_not_pass_for_the_peak),
        cmocka_unit_test(samples_are_taken_only_where_events_are_far_from_the_peak),
        cmocka_unit_test(an_old_version_is_taken_only_where_the_present_one_is_far_from_the_peak),
        cmocka_unit_test(a_peak_without_spans_is_missed),
        cmocka_unit_test(the_most_throttled_window_joins_the_busiest),
        cmocka_unit_test(any_choice_is_bounded_unmixed_and_independent_of_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
