// Short texts: what flags and parameters take, and symbols.
#include <math.h>

#include "base/calendar.h"
#include "base/units.h"
#include "forecast/goal.h"
#include "pieces.h"
#include "promises.h"
#include "runtime/runtime.h"
#include "store/selector.h"
#include "symbols/rust.h"
#include "targets.h"

#define NOW (1750000000 * SECOND)
#define LATEST_DATE (9180000000 * SECOND) // in 2260, the last year that a date may name

static void require_same_when_formatted(const struct selector *selector)
{
    char *text = selector_format(selector);
    struct selector again = {0};
    struct error error;
    REQUIRE_WORKS(selector_parse(&again, text, &error), error);
    REQUIRE(again.terms.count == selector->terms.count);
    for (size_t index = 0; index < again.terms.count; index++) {
        const struct selector_term *one = &selector->terms.items[index];
        const struct selector_term *other = &again.terms.items[index];
        REQUIRE(one->kind == other->kind && strcmp(one->name, other->name) == 0 &&
                strcmp(one->value, other->value) == 0);
    }
    selector_free(&again);
    free(text);
}

void fuzz_selector(struct text input)
{
    char *text = piece_string(input);
    struct selector selector = {0};
    struct error error = {0};
    if (require_explained(selector_parse(&selector, text, &error), &error)) {
        require_same_when_formatted(&selector);
        ARRAY_EACH (term, selector.terms) {
            bool matches = false;
            require_explained(selector_term_matches(term, term->value, &matches, &error), &error);
            REQUIRE(term->kind != MATCH_EQUAL || matches);
        }
    }
    selector_free(&selector);
    free(text);
}

void fuzz_goal(struct text input)
{
    char *text = piece_string(input);
    struct goal goal;
    struct error error = {0};
    if (require_explained(goal_parse(text, &goal, &error), &error)) {
        REQUIRE(goal.statistic < STATISTIC_COUNT && isfinite(goal.bound) && goal.bound >= 0);
        char *endpoint = strndup(text, goal.endpoint_length);
        REQUIRE(goal_covers(&goal, endpoint));
        free(endpoint);
    }
    free(text);
}

static void require_same_when_written(int64_t time)
{
    if (time >= 0 && time < LATEST_DATE) {
        int64_t again = 0;
        REQUIRE(calendar_parse_moment(units_format_time(time).text, NOW, &again));
        REQUIRE(again == time - time % MILLISECOND);
    }
}

void fuzz_time(struct text input)
{
    char *text = piece_string(input);
    int64_t time = 0;
    if (calendar_parse_moment(text, NOW, &time)) {
        require_same_when_written(time);
    }
    struct written_time written;
    if (calendar_parse_written(input, &written)) {
        units_format_time(written.time);
    }
    struct text rest = input;
    bool has_zone = false;
    if (calendar_take_time(&rest, &time, &has_zone)) {
        units_format_time(time);
    }
    rest = input;
    REQUIRE(!calendar_take_zone(&rest, &time) || llabs(time) <= 86400 * SECOND);
    for (int64_t unit = 1; unit <= SECOND; unit *= 1000) {
        rest = input;
        REQUIRE(!calendar_take_decimal(&rest, unit, &time) || time >= 0);
    }
    free(text);
}

void fuzz_unit(struct text input)
{
    char *text = piece_string(input);
    double number = 0;
    REQUIRE(!units_parse_number(text, &number) || (isfinite(number) && number >= 0));
    REQUIRE(!units_parse_cores(text, &number) || (isfinite(number) && number >= 0));
    int64_t duration = 0;
    REQUIRE(!units_parse_duration(text, SECOND, &duration) || duration >= 0);
    units_parse_bytes(text, &(uint64_t){0});
    runtime_version_parse(text, &(struct runtime_version){0});
    struct cpus cpus = {0};
    if (cpus_parse(input, &cpus)) {
        struct cpus again = {0};
        char *list = cpus_format(&cpus);
        REQUIRE(cpus_parse(text_of(list), &again) && cpus_equal(&cpus, &again));
        free(list);
    }
    free(text);
}

void fuzz_rust_symbol(struct text input)
{
    free(rust_demangle(input));
}
