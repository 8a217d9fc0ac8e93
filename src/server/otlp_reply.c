#include "server/otlp_reply.h"

#include <inttypes.h>
#include <jansson.h>

#include "base/protobuf_writer.h"
#include "report/text/escape.h"

// From opentelemetry-proto's trace_service.proto, and google/rpc/status.proto.
enum {
    RESPONSE_PARTIAL_SUCCESS = 1,
    PARTIAL_REJECTED = 1,
    PARTIAL_MESSAGE = 2,
    STATUS_MESSAGE = 2,
};

// Frees the writer.
static void add_protobuf(byte_list *body, struct protobuf_writer *writer)
{
    bytes_append_text(body, protobuf_written(writer));
    protobuf_writer_free(writer);
}

// Releases the document.
static void add_json(byte_list *body, json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT);
    bytes_append_text(body, text_of(text));
    free(text);
    json_decref(document);
}

static void begin(struct http_reply *reply, bool as_json, enum http_status status)
{
    reply->status = status;
    reply->content_type = as_json ? "application/json" : "application/x-protobuf";
}

void otlp_reply_accept(struct http_reply *reply, bool as_json, uint64_t rejected,
                       const char *reason)
{
    begin(reply, as_json, HTTP_OK);
    if (rejected == 0) {
        bytes_append_text(&reply->body, text_of(as_json ? "{}" : ""));
    } else if (as_json) {
        add_json(&reply->body,
                 json_pack("{s:{s:o,s:s}}", "partialSuccess", "rejectedSpans",
                           json_sprintf("%" PRIu64, rejected), "errorMessage", reason));
    } else {
        struct protobuf_writer writer = {0};
        size_t partial = protobuf_open(&writer, RESPONSE_PARTIAL_SUCCESS);
        protobuf_write_number(&writer, PARTIAL_REJECTED, rejected);
        protobuf_write_bytes(&writer, PARTIAL_MESSAGE, text_of(reason));
        protobuf_close(&writer, partial);
        add_protobuf(&reply->body, &writer);
    }
}

void otlp_reply_refuse(struct http_reply *reply, bool as_json, enum http_status status,
                       const struct error *error)
{
    begin(reply, as_json, status);
    if (status == HTTP_UNAVAILABLE) {
        reply->header = (struct http_header){"Retry-After", "1"};
    } else if (status == HTTP_METHOD_NOT_ALLOWED) {
        reply->header = (struct http_header){"Allow", "POST"};
    }
    // It may quote the request, must be UTF-8, and ends up in the sender's log.
    char *cause = escape_controls(error->cause);
    char *message = memory_format("%s. %s", cause, error->remedy);
    if (as_json) {
        add_json(&reply->body, json_pack("{s:s}", "message", message));
    } else {
        struct protobuf_writer writer = {0};
        protobuf_write_bytes(&writer, STATUS_MESSAGE, text_of(message));
        add_protobuf(&reply->body, &writer);
    }
    free(message);
    free(cause);
}
