#include <math.h>
#include <string.h>

#include "../base/fixture.h"
#include "range/fleet/verdict_text.h"

static char *format_example(void)
{
    char *warnings[] = {"", "- ", "3 \xff\n\"\\"};
    char *reasons[] = {"Under an hour was watched."};
    struct fleet_verdict verdict = {
        .is_advised = true,
        .provisioning = PROVISIONING_OVER,
        .present_cores = 2,
        .confidence = {CONFIDENCE_MEDIUM, {reasons, COUNT_OF(reasons), 0}},
        .warnings = {warnings, COUNT_OF(warnings), 0},
        .limit_cores = 0.1 + 0.2,
        .request_cores = 5e-324,
        .saved_cores = -1.0 / 3,
        .traffic = 1.25,
        .endpoint = "GET /",
        .p99_today = 1e300,
        .p99_then = NAN,
        .p99_then_high = INFINITY,
    };
    return fleet_verdict_format(&verdict);
}

static void every_bit_comes_back(void **state)
{
    (void)state;
    char *text = format_example();
    struct fleet_verdict found;
    assert_true(fleet_verdict_parse(&found, text));
    assert_true(found.is_advised && found.provisioning == PROVISIONING_OVER);
    assert_true(found.present_cores == 2 && found.limit_cores == 0.1 + 0.2);
    assert_true(found.request_cores == 5e-324 && found.saved_cores == -1.0 / 3);
    assert_true(found.traffic == 1.25 && found.p99_today == 1e300);
    assert_true(isnan(found.p99_then) && found.p99_then_high == INFINITY);
    assert_null(found.reason);
    assert_string_equal(found.endpoint, "GET /");
    assert_int_equal(found.confidence.level, CONFIDENCE_MEDIUM);
    assert_string_equal(found.confidence.reasons.items[0], "Under an hour was watched.");
    assert_int_equal(found.warnings.count, 3);
    assert_string_equal(found.warnings.items[1], "- ");
    assert_string_equal(found.warnings.items[2], "3 \xff\n\"\\");
    fleet_verdict_free(&found);
    free(text);
}

static void a_text_that_is_longer_or_cut_is_refused(void **state)
{
    (void)state;
    char *text = format_example();
    char *longer = memory_format("%s0 ", text);
    struct fleet_verdict found = {0};
    for (size_t size = strlen(longer); size-- > 0; longer[size] = '\0') {
        assert_true(strcmp(longer, text) == 0 || !fleet_verdict_parse(&found, longer));
    }
    assert_false(fleet_verdict_parse(&found, ""));
    assert_null(found.endpoint);
    free(longer);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bit_comes_back),
        cmocka_unit_test(a_text_that_is_longer_or_cut_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
