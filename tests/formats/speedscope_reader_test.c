#include "formats/json/walk.h"
#include "quotes.h"

#define SHARED "'shared':{'frames':[{'name':'a','file':'a.py','line':7},{'name':'b'}]}"
#define FILE_OF(profiles) "{" SHARED ",'profiles':[" profiles "]}"
#define SAMPLED(unit, weights)                                                                     \
    "{'type':'sampled','name':'main','unit':'" unit "','startValue':2,'endValue':3,"               \
    "'samples':[[0],[0,1]],'weights':[" weights "]}"
#define EVENTED(unit, events) "{'events':[" events "],'type':'evented','unit':'" unit "'}"
#define OPEN(frame, at) "{'type':'O','frame':" #frame ",'at':" #at "}"
#define CLOSE(frame, at) "{'type':'C','frame':" #frame ",'at':" #at "}"
#define CALLS                                                                                      \
    OPEN(0, 1) "," OPEN(1, 2) "," CLOSE(1, 5) "," CLOSE(0, 7) "," OPEN(1, 20) "," CLOSE(1, 21)

static void samples_have_their_thread_place_and_time(void **state)
{
    (void)state;
    struct collected *read = collect(requote(FILE_OF(SAMPLED("milliseconds", "5,5"))));
    const struct collected_sample *second = &read->samples.items[1];
    assert_string_equal(read->types, "weight/milliseconds");
    assert_string_equal(second->stack, "a;b");
    assert_string_equal(second->labels, "thread=main");
    assert_int_equal(second->sample.time, 7 * MILLISECOND);
    assert_int_equal(second->sample.duration, 5 * MILLISECOND);
    assert_int_equal(second->sample.count, 1);
    assert_false(read->source.wall_clock || second->sample.on_cpu);
    const struct frame *frame = dictionary_frame(&read->profile->dictionary, 0);
    assert_string_equal(string_of(read->profile, frame->file), "a.py");
    assert_int_equal(frame->line, 7);
    collected_free(read);
}

static void events_count_the_time_in_which_a_frame_is_open(void **state)
{
    (void)state;
    struct collected *read =
        collect(requote("{'profiles':[" EVENTED("none", CALLS) "]," SHARED "}"));
    assert_int_equal(collected_sum(read, 0, "a"), 3);
    assert_int_equal(collected_sum(read, 0, "a;b"), 3);
    assert_int_equal(collected_sum(read, 0, NULL), 7);
    assert_false(read->samples.items[0].sample.timed);
    assert_int_equal(read->samples.items[0].sample.count, 0);
    collected_free(read);
}

static void weights_get_a_unit_that_keeps_them_whole(void **state)
{
    (void)state;
    const struct {
        const char *text;
        const char *types;
        int64_t total;
        const char *warning;
    } cases[] = {
        {FILE_OF(SAMPLED("seconds", "0.01,0.07")), "weight/milliseconds", 80, NULL},
        {FILE_OF(SAMPLED("seconds", "1.0,2")), "weight/seconds", 3, NULL},
        {FILE_OF(SAMPLED("seconds", "0.30000000000000004,0")), "weight/milliseconds", 300, NULL},
        {FILE_OF(SAMPLED("milliseconds", "1000,2000")), "weight/milliseconds", 3000, NULL},
        {FILE_OF(SAMPLED("seconds", "1,2") "," SAMPLED("microseconds", "3,4")),
         "weight/microseconds", 3000007, NULL},
        {FILE_OF(SAMPLED("none", "0.5,2")), "weight/thousandths", 2500, "decimals"},
        {FILE_OF(SAMPLED("nanoseconds", "0.6,2")), "weight/nanoseconds", 3, "rounded"},
        {FILE_OF(SAMPLED("bytes", "1,2") "," SAMPLED("seconds", "3,4")),
         "weight/bytes,weight_time/seconds", 3, "--type weight_time"},
        {FILE_OF(EVENTED("nanoseconds",
                         OPEN(0, 1700000000000000100) "," CLOSE(0, 1700000000000001101))),
         "weight/nanoseconds", 1001, NULL},
        {FILE_OF(EVENTED("milliseconds", OPEN(0, 1700000000000.123) "," CLOSE(0, 1700000000000.2))),
         "weight/microseconds", 77, NULL},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct collected *read = collect(requote(cases[index].text));
        assert_string_equal(read->types, cases[index].types);
        assert_int_equal(collected_sum(read, 0, NULL), cases[index].total);
        assert_int_equal(read->profile->warnings.count, cases[index].warning != NULL);
        if (cases[index].warning != NULL) {
            assert_one_warning(read->profile, cases[index].warning);
        }
        collected_free(read);
    }
}

static void each_fault_is_named_with_its_place(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {FILE_OF(""), "no profiles"},
        {FILE_OF("{'type':'other'}"), "profiles[0]: its type"},
        {FILE_OF(SAMPLED("none", "1")), "differ in number"},
        {FILE_OF(SAMPLED("none", "1,-1")), "profiles[0].weights[1]"},
        {FILE_OF(SAMPLED("none", "1,9223372036854775807")), "63 bits"},
        {FILE_OF(SAMPLED("seconds", "1,9000000000")), "out of range"},
        {FILE_OF(EVENTED("none", OPEN(0, 1))), "never closed"},
        {FILE_OF(EVENTED("none", CLOSE(0, 1))), "events[0]: it doesn't close"},
        {FILE_OF(EVENTED("none", OPEN(0, 1) "," CLOSE(1, 2))), "events[1]: it doesn't close"},
        {FILE_OF(EVENTED("none", OPEN(0, 2) "," CLOSE(0, 1))), "events[1]: it is earlier"},
        {FILE_OF(EVENTED("none", OPEN(2, 1) "," CLOSE(2, 2))), "events[0]: a frame's index"},
        {"{" SHARED ",\n'profiles':[{'weights':[1,", ":2: byte 99: the file is cut off"},
        {"{" SHARED ",\n'profiles':[{'weights':[1,\n2,]}]}", ":3: byte 102: the JSON is malformed"},
        {"{" SHARED ",}", "malformed"},
        {FILE_OF(SAMPLED("none", "1,2")) "\n{}", ":2: byte 199: something follows"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_refused(requote(cases[index][0]), cases[index][1]);
    }
}

// Its lists are longer than the head that tells the format, and than a run of items.
static void long_lists_may_come_in_any_order(void **state)
{
    (void)state;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    const int count = 30000;
    fputs("{'profiles':[{'weights':[", out);
    for (int index = 0; index < count; index++) {
        fprintf(out, "%s%d", index > 0 ? " ,\r\n" : "", index);
    }
    fputs("],'samples':[", out);
    for (int index = 0; index < count; index++) {
        fprintf(out, "%s[0, %d]", index > 0 ? "," : "", index % 2);
    }
    fputs("],'type':'sampled'}],'name':'\\']:,\\\\'," SHARED "}", out);
    fclose(out);
    struct collected *read = collect(requote(text));
    assert_int_equal(collected_sum(read, 0, "a;b"), count / 2 * (count / 2));
    assert_int_equal(collected_sum(read, 0, NULL), count / 2 * (count - 1));
    collected_free(read);
    free(text);
}

static void assert_run_refused(const char *start, const char *part, size_t count, const char *cause)
{
    const char *end_of_file = "0]]}]}";
    char *text = NEW(char, strlen(start) + count * strlen(part) + strlen(end_of_file) + 1);
    char *end = stpcpy(text, start);
    for (size_t index = 0; index < count; index++) {
        end = stpcpy(end, part);
    }
    stpcpy(end, end_of_file);
    assert_refused(requote(text), cause);
    free(text);
}

static void passing_a_limit_is_refused(void **state)
{
    (void)state;
    const char *start = "{'profiles':[{'samples':[[";
    assert_run_refused(start, "[", JSON_PIECE_NESTING_LIMIT, "one JSON value is past the limit");
    assert_run_refused(start, "0,0,0,0,", JSON_PIECE_VALUE_LIMIT / 4, "past the limit");
    assert_run_refused(start, "0,", STACK_DEPTH_LIMIT, "frames in one stack");
}

static void damage_is_survived(void **state)
{
    (void)state;
    assert_survives_damage(
        requote(FILE_OF(SAMPLED("seconds", "0.5,2") "," EVENTED("bytes", CALLS))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_have_their_thread_place_and_time),
        cmocka_unit_test(events_count_the_time_in_which_a_frame_is_open),
        cmocka_unit_test(weights_get_a_unit_that_keeps_them_whole),
        cmocka_unit_test(each_fault_is_named_with_its_place),
        cmocka_unit_test(long_lists_may_come_in_any_order),
        cmocka_unit_test(passing_a_limit_is_refused),
        cmocka_unit_test(damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
