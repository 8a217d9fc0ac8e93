#include <unistd.h>

#include "fixture.h"
#include "http/listener.h"
#include "http/server.h"

// Stands in for the user's collector.
struct collector {
    struct http_server *server;
    enum http_status first_status;
    sem_t requests;
    size_t count;
    note_list heads;
    byte_list bodies;
};

static void collect(void *context, const struct http_request *request, enum http_status intake,
                    struct http_reply *reply)
{
    struct collector *collector = context;
    notes_add(&collector->heads, "%s %s|%s|%s|%s", request->method, request->path,
              http_request_header(request, "content-type"),
              http_request_header(request, "content-encoding"),
              http_request_header(request, "authorization"));
    bytes_append_text(&collector->bodies, request->body);
    reply->status = collector->count++ == 0 ? collector->first_status : intake;
    sem_post(&collector->requests);
}

static void start_both(struct rig *rig, struct collector *collector, const char *path)
{
    struct error error;
    struct http_server_options options = {.address = "0",
                                          .body_limit = 1 << 20,
                                          .memory_limit = 1 << 20,
                                          .handle = collect,
                                          .context = collector};
    sem_init(&collector->requests, 0, 0);
    collector->server = http_server_start(&options, &error);
    assert_non_null(collector->server);
    char *url = memory_format("%s%s", http_server_url(collector->server), path);
    rig_start(rig, url);
    free(url);
}

static void stop_both(struct rig *rig, struct collector *collector)
{
    rig_stop(rig);
    http_server_stop(collector->server);
}

static void free_both(struct rig *rig, struct collector *collector)
{
    rig_free(rig);
    notes_free(&collector->heads);
    ARRAY_FREE(collector->bodies);
}

static void accepted_requests_pass_on_unchanged(void **state)
{
    (void)state;
    struct rig rig = {0};
    struct collector collector = {.first_status = HTTP_OK};
    start_both(&rig, &collector, "/tenant/v1/traces");
    byte_list plain = request_as_protobuf("a", 4, 1, 2);
    byte_list sent = bytes_gzipped(bytes_text(plain));
    assert_int_equal(rig_post(&rig, "/v1/traces", PROTOBUF, "gzip", bytes_text(sent)), 200);
    assert_int_equal(rig_post(&rig, "/v1/traces", JSON, NULL, text_of("{")), 400);
    assert_int_equal(rig_post(&rig, "/v1/metrics", JSON, NULL, text_of("{ }")), 200);
    assert_int_equal(rig_post(&rig, "/v1/logs", PROTOBUF, NULL, text_of("")), 200);
    stop_both(&rig, &collector);

    assert_int_equal(rig.spans, 4);
    assert_int_equal(rig.warnings.count, 1);
    assert_int_equal(collector.count, 3);
    assert_noted(&collector.heads, "POST /tenant/v1/traces|" PROTOBUF "|gzip|Bearer key");
    assert_noted(&collector.heads, "POST /tenant/v1/metrics|" JSON "||Bearer key");
    assert_noted(&collector.heads, "POST /tenant/v1/logs|" PROTOBUF "||Bearer key");
    bytes_append_text(&sent, text_of("{ }"));
    assert_int_equal(collector.bodies.count, sent.count);
    assert_memory_equal(collector.bodies.items, sent.items, sent.count);
    ARRAY_FREE(plain);
    ARRAY_FREE(sent);
    free_both(&rig, &collector);
}

static void a_busy_collector_is_tried_again(void **state)
{
    (void)state;
    struct rig rig = {0};
    struct collector collector = {.first_status = HTTP_UNAVAILABLE};
    start_both(&rig, &collector, "/");
    assert_int_equal(rig_post_spans(&rig, "a", 1, 2), 200);
    sem_wait(&collector.requests);
    sem_wait(&collector.requests);
    stop_both(&rig, &collector);
    assert_int_equal(collector.count, 2);
    assert_noted(&collector.heads, "POST /v1/traces|");
    assert_int_equal(rig.warnings.count, 0);
    free_both(&rig, &collector);
}

static void a_refusal_is_counted_and_not_repeated(void **state)
{
    (void)state;
    struct rig rig = {0};
    struct collector collector = {.first_status = HTTP_BAD_REQUEST};
    start_both(&rig, &collector, "");
    assert_int_equal(rig_post_spans(&rig, "a", 1, 2), 200);
    assert_int_equal(rig_post_spans(&rig, "a", 1, 2), 200);
    stop_both(&rig, &collector);
    assert_int_equal(collector.count, 2);
    assert_noted(&rig.warnings, "1 of 2 OTLP requests: /v1/traces was answered with status 400");
    free_both(&rig, &collector);
}

static void a_silent_collector_costs_no_spans(void **state)
{
    (void)state;
    struct error error;
    struct listener silent;
    assert_true(listener_open(&silent, "0", &error));
    struct rig rig = {0};
    rig_start(&rig, silent.url);
    struct text logs = {NEW(char, 1 << 20), 1 << 20};
    for (int round = 0; round < 10; round++) {
        assert_int_equal(rig_post(&rig, "/v1/logs", PROTOBUF, NULL, logs), 200);
        assert_int_equal(rig_post_spans(&rig, "a", 1, 2), 200);
    }
    rig_stop(&rig);
    assert_int_equal(rig.spans, 10);
    assert_noted(&rig.warnings, "20 of 20 OTLP requests: the queue of 8 MiB was full");
    free((char *)logs.start);
    close(silent.descriptor);
    rig_free(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepted_requests_pass_on_unchanged),
        cmocka_unit_test(a_busy_collector_is_tried_again),
        cmocka_unit_test(a_refusal_is_counted_and_not_repeated),
        cmocka_unit_test(a_silent_collector_costs_no_spans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
