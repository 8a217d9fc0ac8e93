#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "cli/forecast/forecast_arguments.h"

// A command line. The arguments point into its text.
struct call {
    char text[1024];
    char *words[64];
    struct command_line line;
    struct forecast_arguments arguments;
    struct error error;
};

static bool call_parse(struct call *call, const char *line)
{
    *call = (struct call){.line = {.words = call->words, .takes = TAKES_JSON | TAKES_SERVER}};
    snprintf(call->text, sizeof call->text, "forecast %s", line);
    for (char *rest = call->text; rest != NULL;) {
        call->words[call->line.count++] = strsep(&rest, " ");
    }
    return forecast_arguments_parse(&call->arguments, &call->line, &call->error);
}

static void call_free(struct call *call)
{
    forecast_arguments_free(&call->arguments);
    command_line_free(&call->line);
}

static void assert_refused(const char *line, const char *cause)
{
    struct call call;
    assert_false(call_parse(&call, line));
    if (strstr(call.error.cause, cause) == NULL || call.error.remedy[0] == '\0') {
        fail_msg("'%s' gave '%s'", line, call.error.cause);
    }
    call_free(&call);
}

static void every_flag_reaches_its_option(void **state)
{
    (void)state;
    struct call call;
    assert_true(call_parse(&call, "--spans s1 a --spans=s2 --cores 2,500m --cores 0.5,1 --json "
                                  "--goal p99<+5% --goal /a:p95<1s --price 0.04 --restart "
                                  "--recorded-quota 1500m --traffic 1.5 --replicas 3 --callers 8 "
                                  "--window 30 --aggregate median --service shop --pid 7,9 - "
                                  "--request 250m --autoscaler-target 70% -o out.html -- --b"));
    const struct forecast_arguments *arguments = &call.arguments;
    const struct forecast_options *options = &arguments->flags.question.options;
    assert_int_equal(call.line.operands.count, 3);
    assert_string_equal(call.line.operands.items[2], "--b");
    assert_int_equal(arguments->spans.count, 2);
    assert_int_equal(arguments->flags.question.pids.items[1], 9);
    assert_string_equal(arguments->output, "out.html");
    assert_true(call.line.json && options->restart);
    assert_int_equal(options->cores.count, 3); // 500m and 0.5 are one size
    assert_float_equal(options->cores.items[1], 0.5, 0);
    assert_int_equal(options->goals.items[1].statistic, STATISTIC_P95);
    assert_float_equal(options->price, 0.04, 0);
    assert_float_equal(options->recorded_quota, 1.5, 0);
    assert_float_equal(options->traffic, 1.5, 0);
    assert_int_equal(options->replicas, 3);
    assert_int_equal(options->callers, 8);
    assert_int_equal(options->window, 30 * SECOND);
    assert_int_equal(options->aggregate, AGGREGATE_MEDIAN);
    assert_string_equal(options->service, "shop");
    assert_float_equal(options->request_cores, 0.25, 0);
    assert_float_equal(options->autoscaler_target, 0.7, 0);
    call_free(&call);
}

static void values_out_of_range_are_refused(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"--cores", "0"},        {"--cores", "9m"},         {"--cores", "1025"},
        {"--cores", "1,,2"},     {"--cores", "-1"},         {"--cores", "nan"},
        {"--traffic", "0"},      {"--traffic", "101"},      {"--replicas", "1.5"},
        {"--callers", "0"},      {"--callers", "shut"},     {"--pid", "4294967297"},
        {"--price", "$1"},       {"--window", "0"},         {"--aggregate", "max"},
        {"--limit-kind", "cfs"}, {"--request", "1core"},    {"--autoscaler-target", "0.7"},
        {"--output", "-"},       {"--recorded-quota", "0"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char *line = memory_format("a %s %s", cases[index][0], cases[index][1]);
        assert_refused(line, cases[index][0]);
        free(line);
    }
}

static void there_is_a_most_of_sizes(void **state)
{
    (void)state;
    char line[512] = "a --cores 1";
    for (int cores = 2; cores <= FORECAST_MOST_CANDIDATES + 1; cores++) {
        sprintf(line + strlen(line), ",%d", cores);
    }
    assert_refused(line, "--cores");
}

static void wrong_calls_name_their_fault(void **state)
{
    (void)state;
    assert_refused("--json", "no recording");
    assert_refused("a --cores", "--cores needs a value");
    assert_refused("a -o", "--output needs a value");
    assert_refused("a --json=1", "--json takes no value");
    assert_refused("a --fast", "no flag '--fast'");
    assert_refused("a -x", "no flag '-x'");
    assert_refused("a --goal p98<1s", "p98<1s");
    assert_refused("a --cores 1.5 --limit-kind cpuset", "whole CPUs");
    assert_refused("- --spans -", "only once");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_flag_reaches_its_option),
        cmocka_unit_test(values_out_of_range_are_refused),
        cmocka_unit_test(there_is_a_most_of_sizes),
        cmocka_unit_test(wrong_calls_name_their_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
