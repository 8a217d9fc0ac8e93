#include "fixture.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/units.h"

// It runs on the receiver's thread, where cmocka can't assert.
static bool deliver(void *context, const struct profile *piece, struct error *error)
{
    struct rig *rig = context;
    if (rig->gate != NULL) {
        sem_wait(rig->gate);
        sem_post(rig->gate);
    }
    rig->pieces++;
    if (rig->disk_full) {
        return error_set(error, "Free some space.", "the disk is full");
    }
    ARRAY_EACH (span, piece->spans.spans) {
        uint32_t service = piece->spans.resources.items[span->resource].service;
        notes_add(&rig->seen, "%s/%s", dictionary_string(&piece->dictionary, service),
                  dictionary_string(&piece->dictionary, span->name));
        rig->spans++;
    }
    return true;
}

void rig_start(struct rig *rig, const char *forward_url)
{
    struct error error;
    struct span_receiver_options options = {":0", forward_url, deliver, rig};
    rig->receiver = span_receiver_start(&options, &error);
    assert_non_null(rig->receiver);
    rig->client = http_client_new(span_receiver_url(rig->receiver), 60 * SECOND, 4096, &error);
    assert_non_null(rig->client);
}

void rig_stop(struct rig *rig)
{
    struct error error;
    assert_true(span_receiver_stop(rig->receiver, &rig->warnings, &error));
    assert_int_equal(span_receiver_count(rig->receiver), rig->spans);
}

void rig_free(struct rig *rig)
{
    span_receiver_free(rig->receiver);
    http_client_free(rig->client);
    free(rig->reply);
    notes_free(&rig->warnings);
    notes_free(&rig->seen);
}

int rig_post(struct rig *rig, const char *path, const char *type, const char *encoding,
             struct text body)
{
    struct http_header headers[] = {
        {"Content-Type", type}, {"Authorization", "Bearer key"}, {"Content-Encoding", encoding}};
    struct http_request request = {.method = "POST",
                                   .path = path,
                                   .headers = {headers, encoding == NULL ? 2 : 3, 0},
                                   .body = body};
    struct http_response response;
    struct error error;
    if (!http_client_send(rig->client, &request, &response, &error)) {
        fail_msg("%s", error.cause);
    }
    free(rig->reply);
    rig->reply_size = response.body.count;
    ARRAY_PUSH(response.body, '\0');
    rig->reply = response.body.items;
    return response.status;
}

int rig_post_spans(struct rig *rig, const char *service, size_t count, int64_t end)
{
    byte_list body = request_as_protobuf(service, count, 1, end);
    int status = rig_post(rig, "/v1/traces", PROTOBUF, NULL, bytes_text(body));
    ARRAY_FREE(body);
    return status;
}

void assert_noted(const note_list *notes, const char *part)
{
    ARRAY_EACH (note, *notes) {
        if (strstr(*note, part) != NULL) {
            return;
        }
    }
    fail_msg("no note has '%s'; the last is '%s'", part, notes->count ? ARRAY_LAST(*notes) : "");
}

static void add_and_free(byte_list *bytes, char *text)
{
    bytes_append_text(bytes, text_of(text));
    free(text);
}

byte_list request_as_json(const char *service, size_t count, int64_t start, int64_t end)
{
    byte_list body = {0};
    add_and_free(&body, memory_format("{\"resourceSpans\":[{\"resource\":{\"attributes\":[{\"key\":"
                                      "\"service.name\",\"value\":{\"stringValue\":\"%s\"}}]},"
                                      "\"scopeSpans\":[{\"spans\":[",
                                      service));
    for (size_t index = 0; index < count; index++) {
        add_and_free(&body, memory_format("%s{\"name\":\"work\",\"startTimeUnixNano\":%" PRId64
                                          ",\"endTimeUnixNano\":%" PRId64 "}",
                                          index > 0 ? "," : "", start, end));
    }
    bytes_append_text(&body, text_of("]}]}]}"));
    return body;
}

static void add_field(byte_list *message, int number, struct text bytes)
{
    ARRAY_PUSH(*message, (char)(number << 3 | 2));
    size_t size = bytes.size;
    for (; size >= 0x80; size >>= 7) {
        ARRAY_PUSH(*message, (char)(size | 0x80));
    }
    ARRAY_PUSH(*message, (char)size);
    bytes_append_text(message, bytes);
}

static void add_time(byte_list *message, int number, int64_t time)
{
    ARRAY_PUSH(*message, (char)(number << 3 | 1));
    for (int shift = 0; shift < 64; shift += 8) {
        ARRAY_PUSH(*message, (char)(time >> shift));
    }
}

// Makes the message a field of a new one.
static void wrap(byte_list *message, int number)
{
    byte_list outer = {0};
    add_field(&outer, number, bytes_text(*message));
    free(message->items);
    *message = outer;
}

byte_list request_as_protobuf(const char *service, size_t count, int64_t start, int64_t end)
{
    byte_list span = {0};
    add_field(&span, 5, text_of("work"));
    add_time(&span, 7, start);
    add_time(&span, 8, end);
    byte_list scope = {0};
    for (size_t index = 0; index < count; index++) {
        add_field(&scope, 2, bytes_text(span));
    }
    byte_list body = {0};
    add_field(&body, 1, text_of(service));
    wrap(&body, 2); // KeyValue
    add_field(&body, 1, text_of("service.name"));
    wrap(&body, 1); // Resource
    wrap(&body, 1); // ResourceSpans
    add_field(&body, 2, bytes_text(scope));
    wrap(&body, 1);
    ARRAY_FREE(span);
    ARRAY_FREE(scope);
    return body;
}

byte_list bytes_gzipped(struct text bytes)
{
    z_stream stream = {.next_in = (Bytef *)bytes.start, .avail_in = bytes.size};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY), Z_OK);
    byte_list packed = {0};
    ARRAY_RESERVE(packed, deflateBound(&stream, bytes.size));
    stream.next_out = (Bytef *)packed.items;
    stream.avail_out = packed.capacity;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.count = stream.total_out;
    deflateEnd(&stream);
    return packed;
}

int wire_open(const struct rig *rig)
{
    return wire_connect((int)strtol(strrchr(span_receiver_url(rig->receiver), ':') + 1, NULL, 10));
}

int wire_connect(int port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int wire = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(wire, (struct sockaddr *)&address, sizeof address), 0);
    return wire;
}

bool wire_send(int wire, struct text bytes)
{
    return send(wire, bytes.start, bytes.size, MSG_NOSIGNAL) == (ssize_t)bytes.size;
}

void wire_begin(int wire, const char *type, const char *last_header)
{
    char *head =
        memory_format("POST /v1/traces HTTP/1.1\r\nHost: test\r\nContent-Type: %s\r\n%s\r\n\r\n",
                      type, last_header);
    assert_true(wire_send(wire, text_of(head)));
    free(head);
}

bool wire_send_chunk(int wire, struct text bytes)
{
    char size[32];
    snprintf(size, sizeof size, "%zx\r\n", bytes.size);
    return wire_send(wire, text_of(size)) && wire_send(wire, bytes) &&
           wire_send(wire, text_of("\r\n"));
}

int wire_read_status(int wire)
{
    char line[sizeof "HTTP/1.1 200"] = {0};
    assert_int_equal(recv(wire, line, sizeof line - 1, MSG_WAITALL), sizeof line - 1);
    close(wire);
    return (int)strtol(line + strlen("HTTP/1.1"), NULL, 10);
}
