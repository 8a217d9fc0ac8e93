#include "fixture.h"
#include "formats/json/stream.h"

#define SAMPLE "a 7 1.000000: 5 cpu-clock:\n"
#define SPANS(span) "{\"resourceSpans\":[{\"scopeSpans\":[{\"spans\":[" span "]}]}]}"

static void each_fault_is_named_with_its_place(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"", "it is empty"},
        {"\n\n", "it is empty"},
        {"PERFILE2h", "perf.data"},
        {"\177ELF\2\1", "binary"},
        {"\xff\xfe#", "UTF-16"},
        {"\nmain;work\n", ":2: it is text of no known format: \"main;work\""},
        {"{\"data\": []}", "no known format"},
        {"# ========\n# hostname : a\n", "no samples"},
        {"# reference time: soon\n" SAMPLE, ":1: the reference time"},
        {"java 12 cycles:\n\t1a f (/a)\n" SAMPLE, ":1: expected a time, as line 3 has one"},
        {"\t1a f (/a)\n\n" SAMPLE, ":1: a stack frame has no sample"},
        {SAMPLE "\t1a f(int)", ":2: the file is cut off"},
        {SAMPLE "a 7 1.100000: PERF_RECORD_SWITCH OUT", ":2: the file is cut off"},
        {SAMPLE "a 7 1.100000: sched:sched_waking: comm=a pid=1", ":2: the file is cut off"},
        {SAMPLE "a 7 1.100000: PERF_RECORD_FORK(1:\n", ":2: the record is malformed"},
        {SAMPLE "a 7 99999999999.000000: 5 cpu-clock:\n", ":2: expected"},
        {"a 7 1.000000: 5 cpu-clock:\r\t1a f (/a)\r", ":1: lines end in a carriage return"},
        {SAMPLE "\x1b[0m\n", ":2: the line has a terminal's colour codes"},
        {SAMPLE "\t?? f (/a)\n", ":2: the stack frame is malformed"},
        {"\n\t1a f (/a)\n\n\t1b g (/a)\n", ":4: one empty line"},
        {"# ========\r# hostname : a\r", ":1: lines end in a carriage return"},
        {SAMPLE "Warning:\n", ":2: expected"},
        {"java 12 cycles:\n\t1a f (/a)\nWarning:\n", ":3: expected a sample with the same"},
        {SPANS(""), "no spans"},
        {SPANS("{}"), "none of its 1 spans"},
        {SPANS("") "\n{\"resourceSpans\":[{\"sco", ":2:23: the file is cut off"},
        {"{\n\"resourceSpans\": [,]}", ":2:19: the JSON is malformed"},
        {"{\"resourceSpans\": 3}", "in the place of the list"},
        {SPANS("") "\n\n{\"level\":\"info\"}", ":3: the document that starts here has no"},
        {SPANS("") "\nDone.", ":2: expected the start"},
        {SPANS("{},{\"spanId\":\"xyz\"}"), ":1: span 2 of the document that starts here: spanId"},
        {SPANS("{\"startTimeUnixNano\":1.7e18}"), "startTimeUnixNano isn't a whole number"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_refused(text_of(cases[index][0]), cases[index][1]);
    }
}

static void assert_repetition_refused(const char *start, const char *part, size_t count,
                                      const char *cause)
{
    char *text = NEW(char, strlen(start) + count * strlen(part) + 1);
    char *end = stpcpy(text, start);
    for (size_t index = 0; index < count; index++) {
        end = stpcpy(end, part);
    }
    assert_refused(text_of(text), cause);
    free(text);
}

static void passing_a_limit_is_refused(void **state)
{
    (void)state;
    const char *json = "{\"resourceSpans\":[";
    char blanks[1025] = "";
    memset(blanks, ' ', sizeof blanks - 1);
    assert_repetition_refused(json, "[", JSON_NESTING_LIMIT, "nests deeper");
    assert_repetition_refused(json, "{},{},{},{},{},", JSON_VALUE_LIMIT / 10, "4000000 values");
    assert_repetition_refused(json, blanks, JSON_SIZE_LIMIT_MIB * 1024, "64 MiB");
    assert_repetition_refused(SAMPLE, "\t1 f\n", STACK_DEPTH_LIMIT + 1, "deeper");
    assert_repetition_refused(SAMPLE, blanks, 1025, ":2: the line is longer");
}

static void a_recording_is_not_spans(void **state)
{
    (void)state;
    struct memory_file file = memory_file_new(SAMPLE, strlen(SAMPLE));
    struct profile *profile = profile_new();
    struct error error;
    assert_false(formats_read_spans(profile, file.path, NULL, &error));
    assert_contains(error.cause, "not spans");
    assert_contains(error.remedy, "OTLP");
    assert_int_equal(profile->timelines.count, 0);
    profile_free(profile);
    close(file.descriptor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_is_named_with_its_place),
        cmocka_unit_test(passing_a_limit_is_refused),
        cmocka_unit_test(a_recording_is_not_spans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
