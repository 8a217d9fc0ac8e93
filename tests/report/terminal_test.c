#include <string.h>

#include "fixture.h"
#include "report/text/utf8.h"

static void assert_fits(const struct forecast *forecast, int columns)
{
    char *text = fixture_terminal(forecast, (struct terminal){columns, false});
    size_t rows = 0;
    for (const char *line = text; *line != '\0'; line = strchr(line, '\n') + 1) {
        assert_in_range(utf8_columns(line, strcspn(line, "\n")), 0, columns);
        rows++;
    }
    assert_in_range(rows, 1, REPORT_MOST_ROWS);
    free(text);
}

static void any_forecast_fits_one_screen(void **state)
{
    (void)state;
    char long_name[2000] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    const char *names[] = {"shop", long_name, "注文注文注文注文注文注文注文注文注文注文注文注文"};
    const size_t counts[][2] = {{0, 1}, {0, 64}, {1, 1}, {3, 8}, {500, 64}};
    for (size_t name = 0; name < COUNT_OF(names); name++) {
        for (size_t index = 0; index < COUNT_OF(counts); index++) {
            struct forecast *forecast =
                fixture_new(counts[index][0], counts[index][1], names[name]);
            forecast->options.traffic = 1.5;
            assert_fits(forecast, 80);
            assert_fits(forecast, 100);
            fixture_free(forecast);
        }
    }
}

static void a_cliff_and_its_setting_fit_too(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(500, 64, "shop");
    forecast->options.restart = true;
    forecast->recorded.runtime = (struct recorded_runtime){RUNTIME_JVM, COLLECTOR_G1, false};
    ARRAY_EACH (size, forecast->candidates) {
        size->runtime = (struct runtime_choice){.collector = COLLECTOR_SERIAL,
                                                .processors = 1,
                                                .is_cliff = true,
                                                .avoided_by = "-XX:+UseG1GC"};
    }
    setting_list *settings =
        &forecast->candidates.items[forecast->advice.candidate].runtime.settings;
    settings_add(settings, SETTING_VARIABLE, text_of("JAVA_TOOL_OPTIONS"),
                 text_of("-XX:ActiveProcessorCount=1 -XX:+UseG1GC"));
    assert_fits(forecast, 80);
    char *text = fixture_terminal(forecast, (struct terminal){80, false});
    assert_contains(text, "advised, cliff\n");
    assert_contains(text, "-XX:+UseG1GC\"\nApply ");
    free(text);
    text = fixture_html(forecast);
    assert_contains(text, "changes G1 to Serial GC");
    assert_contains(text, "kubectl set env deploy/NAME");
    free(text);
    text = fixture_json(forecast);
    assert_contains(text, "\"avoided_by\": \"-XX:+UseG1GC\"");
    free(text);
    settings_free(settings);
    fixture_free(forecast);
}

static void what_decides_is_never_left_out(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(500, 40, "shop");
    char *text = fixture_terminal(forecast, (struct terminal){80, false});
    assert_ptr_equal(strstr(text, "Give shop a limit of 1 core and a request of 0.6"), text);
    assert_contains(text, "over-provisioned");
    assert_contains(text, "29.20 a month");
    assert_contains(text, "advised\n0.95 ");
    assert_contains(text, "\nshop/499 ");
    assert_contains(text, "more endpoints");
    free(text);
    fixture_free(forecast);
}

static void without_spans_it_gives_the_reason_and_the_delay(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(0, 4, "shop");
    char *text = fixture_terminal(forecast, (struct terminal){0});
    assert_contains(text, "There are no spans");
    assert_contains(text, "p99 delay");
    assert_lacks(text, "kubectl");
    free(text);
    fixture_free(forecast);
}

static void a_guessed_size_is_called_a_guess(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(0, 4, "shop");
    forecast->recorded.limited = false;
    forecast->recorded.cpus_are_guessed = true;
    char *text = fixture_terminal(forecast, (struct terminal){0});
    assert_contains(text, "which is a guess");
    assert_lacks(text, "Today it has");
    free(text);
    fixture_free(forecast);
}

static void only_our_own_colours_reach_the_terminal(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(2, 4, "\x1b[2J\r");
    char *plain = fixture_terminal(forecast, (struct terminal){100, false});
    char *coloured = fixture_terminal(forecast, (struct terminal){100, true});
    assert_null(strpbrk(plain, "\x1b\r"));
    assert_contains(coloured, "\x1b[1m");
    assert_lacks(coloured, "\x1b[2J");
    free(plain);
    free(coloured);
    fixture_free(forecast);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_forecast_fits_one_screen),
        cmocka_unit_test(a_cliff_and_its_setting_fit_too),
        cmocka_unit_test(what_decides_is_never_left_out),
        cmocka_unit_test(without_spans_it_gives_the_reason_and_the_delay),
        cmocka_unit_test(a_guessed_size_is_called_a_guess),
        cmocka_unit_test(only_our_own_colours_reach_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
