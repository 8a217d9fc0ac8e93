#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "fixture.h"

#define MIB ((size_t)1 << 20)
#define CHUNKED "Transfer-Encoding: chunked"

static int start(void **state)
{
    *state = NEW(struct rig, 1);
    rig_start(*state, NULL);
    return 0;
}

static int finish(void **state)
{
    rig_free(*state);
    free(*state);
    return 0;
}

static int post_and_free(struct rig *rig, const char *type, const char *encoding, byte_list body)
{
    int status = rig_post(rig, "/v1/traces", type, encoding, bytes_text(body));
    ARRAY_FREE(body);
    return status;
}

static byte_list blanks(size_t count)
{
    byte_list bytes = {memset(NEW(char, count), ' ', count), count, count};
    return bytes;
}

static void every_encoding_lands_in_one_piece(void **state)
{
    struct rig *rig = *state;
    const char *const types[] = {PROTOBUF, "Application/JSON; charset=utf-8"};
    const byte_list bodies[] = {request_as_protobuf("a", 2, 1, 2), request_as_json("b", 3, 1, 2)};
    for (size_t index = 0; index < COUNT_OF(bodies); index++) {
        struct text body = bytes_text(bodies[index]);
        assert_int_equal(post_and_free(rig, types[index], "gzip", bytes_gzipped(body)), 200);
        assert_string_equal(rig->reply, index == 0 ? "" : "{}");

        int wire = wire_open(rig);
        wire_begin(wire, types[index], CHUNKED);
        assert_true(wire_send_chunk(wire, text_first(body, 7)));
        assert_true(wire_send_chunk(wire, text_after(body, 7)));
        assert_true(wire_send_chunk(wire, text_of("")));
        assert_int_equal(wire_read_status(wire), 200);

        assert_int_equal(post_and_free(rig, types[index], NULL, bodies[index]), 200);
    }
    rig_stop(rig);
    assert_int_equal(rig->spans, 15);
    assert_int_equal(rig->pieces, 1);
    assert_int_equal(rig->seen.count, 2);
    assert_noted(&rig->seen, "a/work");
    assert_noted(&rig->seen, "b/work");
    assert_int_equal(rig->warnings.count, 0);
}

static void other_signals_and_empty_requests_are_accepted(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(rig_post(rig, "/v1/metrics", PROTOBUF, NULL, text_of("\x0a\x01z")), 200);
    assert_int_equal(rig_post(rig, "/v1/logs", JSON, NULL, text_of("{}")), 200);
    assert_int_equal(rig_post(rig, "/v1/traces", PROTOBUF, NULL, text_of("")), 200);
    assert_int_equal(rig_post(rig, "/v1/traces", JSON, NULL, text_of("{}")), 200);
    rig_stop(rig);
    assert_int_equal(rig->pieces, 0);
    assert_int_equal(rig->warnings.count, 1);
    assert_noted(&rig->warnings, span_receiver_url(rig->receiver));
}

#define SCOPES "[{\"spans\":[{\"name\":\"x\",\"startTimeUnixNano\":1,\"endTimeUnixNano\":2}]}]"
#define RESOURCE(name)                                                                             \
    "\"resource\":{\"attributes\":[{\"key\":\"service.name\",\"value\":{\"stringValue\":\"" name   \
    "\"}}]}"

static void json_is_read_in_any_order_and_layout(void **state)
{
    struct rig *rig = *state;
    const char *body =
        "\xef\xbb\xbf{\"later\":[1],\"resourceSpans\":[{\"scopeSpans\":" SCOPES ",\r\n" //
        RESOURCE("after") "}, {\"scope_spans\":" SCOPES "},{\"scopeSpans\":null}]}\n"
                          "[{\"resourceLogs\":[]},{\"resource_spans\":[{" //
        RESOURCE("before") ",\"instrumentationLibrarySpans\":" SCOPES "}]}]\n";
    assert_int_equal(rig_post(rig, "/v1/traces", JSON, NULL, text_of(body)), 200);
    const char *const bad[] = {"{\"spans\":[]}", "{\"resourceSpans\":{}}", "{}x", "7",
                               "{\"resourceSpans\":[{\"resource\":{,}}]}"};
    for (size_t index = 0; index < COUNT_OF(bad); index++) {
        assert_int_equal(rig_post(rig, "/v1/traces", JSON, NULL, text_of(bad[index])), 400);
    }
    rig_stop(rig);
    assert_int_equal(rig->spans, 3);
    assert_int_equal(rig->seen.count, 3);
    assert_noted(&rig->seen, "after/x");
    assert_noted(&rig->seen, "before/x");
}

static void a_bad_request_leaves_nothing_and_stops_nothing(void **state)
{
    struct rig *rig = *state;
    byte_list body = request_as_protobuf("bad", 5, 1, 2);
    byte_list packed = bytes_gzipped(bytes_text(body));
    packed.count -= 6;
    ARRAY_PUSH(body, '\x0a');
    assert_int_equal(post_and_free(rig, PROTOBUF, NULL, body), 400);
    assert_int_equal(rig->reply[0], 0x12); // Status.message
    assert_int_equal(post_and_free(rig, PROTOBUF, "gzip", packed), 400);
    assert_non_null(strstr(rig->reply, "cut off"));
    assert_int_equal(rig_post(rig, "/v1/traces", JSON, NULL, text_of("{\"a\":\xff}")), 400);
    assert_non_null(strstr(rig->reply, "{\"message\":\"the body:1:"));
    assert_int_equal(rig_post(rig, "/v1/traces", "text/plain", NULL, text_of("{}")), 415);
    assert_int_equal(rig_post(rig, "/v1/traces", JSON, "br", text_of("{}")), 415);
    assert_int_equal(rig_post(rig, "/%ff%1b", JSON, NULL, text_of("{}")), 404);
    assert_non_null(strstr(rig->reply, "/v1/traces"));
    assert_int_equal(rig_post(rig, "/v1/traces?a=%00", JSON, NULL, text_of("{}")), 400);
    assert_non_null(strstr(rig->reply, "NUL"));
    int wire = wire_open(rig);
    assert_true(wire_send(wire, text_of("GET /v1/traces HTTP/1.1\r\nHost: test\r\n\r\n")));
    assert_int_equal(wire_read_status(wire), 405);

    assert_int_equal(rig_post_spans(rig, "good", 1, 2), 200);
    rig_stop(rig);
    assert_int_equal(rig->spans, 1);
    assert_noted(&rig->warnings, "Refused 7 OTLP requests");
}

static void a_body_cut_anywhere_is_refused(void **state)
{
    struct rig *rig = *state;
    byte_list bodies[] = {request_as_protobuf("a", 1, 1, 2), request_as_json("b", 1, 1, 2)};
    for (size_t index = 0; index < COUNT_OF(bodies); index++) {
        for (size_t size = 1; size < bodies[index].count; size++) {
            struct text cut = {bodies[index].items, size};
            assert_int_equal(rig_post(rig, "/v1/traces", index ? JSON : PROTOBUF, NULL, cut), 400);
        }
        ARRAY_FREE(bodies[index]);
    }
}

static void spans_that_end_early_are_a_partial_success(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(post_and_free(rig, JSON, NULL, request_as_json("a", 2, 9, 5)), 200);
    assert_non_null(strstr(rig->reply, "{\"partialSuccess\":{\"rejectedSpans\":\"2\","));
    assert_int_equal(post_and_free(rig, PROTOBUF, NULL, request_as_protobuf("a", 3, 9, 5)), 200);
    const char expected[] = {0x0a, (char)(rig->reply_size - 2), 0x08, 3, 0x12};
    assert_memory_equal(rig->reply, expected, sizeof expected);
    rig_stop(rig);
    assert_noted(&rig->warnings, "Left out 5 spans");
}

static void sizes_are_capped_however_they_come(void **state)
{
    struct rig *rig = *state;
    byte_list large = blanks(16 * MIB + 1);
    struct text body = bytes_text(large);
    assert_int_equal(rig_post(rig, "/v1/traces", JSON, NULL, body), 413);
    assert_int_equal(post_and_free(rig, JSON, "gzip", bytes_gzipped(body)), 413);

    int wire = wire_open(rig);
    wire_begin(wire, JSON, CHUNKED);
    assert_true(wire_send_chunk(wire, body) && wire_send_chunk(wire, text_of("")));
    assert_int_equal(wire_read_status(wire), 413);

    wire = wire_open(rig);
    wire_begin(wire, JSON, "Content-Length: 99999999999");
    assert_int_equal(wire_read_status(wire), 413);

    // A body without an end is cut off.
    wire = wire_open(rig);
    wire_begin(wire, JSON, CHUNKED);
    int chunks = 0;
    while (chunks < 16 && wire_send_chunk(wire, body)) {
        chunks++;
    }
    assert_in_range(chunks, 3, 15);
    close(wire);
    ARRAY_FREE(large);

    assert_int_equal(rig_post_spans(rig, "good", 1, 2), 200);
    rig_stop(rig);
    assert_noted(&rig->warnings, "Refused 5 OTLP requests");
}

static void stalled_clients_hold_up_nobody(void **state)
{
    struct rig *rig = *state;
    int wires[20];
    for (size_t index = 0; index < COUNT_OF(wires); index++) {
        wires[index] = wire_open(rig);
        wire_begin(wires[index], JSON, "Content-Length: 2");
        assert_true(wire_send(wires[index], text_of("{")));
    }
    assert_int_equal(rig_post_spans(rig, "quick", 1, 2), 200);
    assert_true(wire_send(wires[0], text_of("}")));
    assert_int_equal(wire_read_status(wires[0]), 200);
    rig_stop(rig);
    assert_int_equal(rig->spans, 1);
    for (size_t index = 1; index < COUNT_OF(wires); index++) {
        close(wires[index]);
    }
}

static void a_stalled_large_body_gives_way(void **state)
{
    struct rig *rig = *state;
    byte_list large = blanks(16 * MIB);
    int wire = wire_open(rig);
    wire_begin(wire, JSON, CHUNKED);
    assert_true(wire_send_chunk(wire, bytes_text(large)));
    assert_int_equal(rig_post(rig, "/v1/logs", JSON, NULL, bytes_text(large)), 200);
    assert_true(wire_send_chunk(wire, text_of("")));
    assert_int_equal(wire_read_status(wire), 503);
    ARRAY_FREE(large);
}

static void a_stuck_disk_makes_senders_try_later(void **state)
{
    struct rig *rig = *state;
    static sem_t gate;
    sem_init(&gate, 0, 0);
    rig->gate = &gate;
    size_t accepted = 0;
    int status = 0;
    while (accepted < 100 && (status = rig_post_spans(rig, "a", 10000, 2)) == 200) {
        accepted++;
    }
    sem_post(&gate);
    assert_int_equal(status, 503);
    rig_stop(rig);
    assert_int_equal(rig->spans, accepted * 10000);
}

static void a_failed_delivery_is_the_last(void **state)
{
    struct rig *rig = *state;
    rig->disk_full = true;
    for (int round = 0; round < 3; round++) {
        assert_int_equal(rig_post_spans(rig, "a", 10000, 2), 200);
    }
    struct error error;
    assert_false(span_receiver_stop(rig->receiver, &rig->warnings, &error));
    assert_string_equal(error.cause, "the disk is full");
    assert_int_equal(rig->pieces, 1);
}

static void the_wait_ends_once_every_sender_is_past_the_end(void **state)
{
    struct rig *rig = *state;
    int64_t end = (time(NULL) + 3600) * SECOND;
    assert_false(span_receiver_wait(rig->receiver, end, MILLISECOND));
    assert_int_equal(rig_post_spans(rig, "a", 1, end - 1), 200);
    assert_int_equal(rig_post_spans(rig, "b", 1, end + 1), 200);
    assert_false(span_receiver_wait(rig->receiver, end, MILLISECOND));
    assert_int_equal(rig_post_spans(rig, "a", 1, end + 1), 200);
    assert_true(span_receiver_wait(rig->receiver, end, MILLISECOND));
}

static void the_wait_ends_without_spans_too(void **state)
{
    struct rig *rig = *state;
    assert_true(span_receiver_wait(rig->receiver, (time(NULL) - 5) * SECOND, 3600 * SECOND));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_encoding_lands_in_one_piece),
        TEST(other_signals_and_empty_requests_are_accepted),
        TEST(json_is_read_in_any_order_and_layout),
        TEST(a_bad_request_leaves_nothing_and_stops_nothing),
        TEST(a_body_cut_anywhere_is_refused),
        TEST(spans_that_end_early_are_a_partial_success),
        TEST(sizes_are_capped_however_they_come),
        TEST(stalled_clients_hold_up_nobody),
        TEST(a_stalled_large_body_gives_way),
        TEST(a_stuck_disk_makes_senders_try_later),
        TEST(a_failed_delivery_is_the_last),
        TEST(the_wait_ends_once_every_sender_is_past_the_end),
        TEST(the_wait_ends_without_spans_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
