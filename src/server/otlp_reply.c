#include "server/otlp_reply.h"

#include <inttypes.h>
#include <jansson.h>

#include "base/protobuf.h"
#include "report/text/escape.h"

// From opentelemetry-proto's trace_service.proto, and google/rpc/status.proto.
enum {
    RESPONSE_PARTIAL_SUCCESS = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    PARTIAL_REJECTED = PROTOBUF_TAG(1, PROTOBUF_VARINT),
    PARTIAL_MESSAGE = PROTOBUF_TAG(2, PROTOBUF_BYTES),
    STATUS_MESSAGE = PROTOBUF_TAG(2, PROTOBUF_BYTES),
};

static void add_varint(http_bytes *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        ARRAY_PUSH(*message, (char)(value | 0x80));
    }
    ARRAY_PUSH(*message, (char)value);
}

static void add_field(http_bytes *message, uint32_t tag, struct text bytes)
{
    add_varint(message, tag);
    add_varint(message, bytes.size);
    http_bytes_add(message, bytes);
}

// Releases the document.
static void add_json(http_bytes *body, json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT);
    http_bytes_add(body, text_of(text != NULL ? text : "{}"));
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
        http_bytes_add(&reply->body, text_of(as_json ? "{}" : ""));
    } else if (as_json) {
        add_json(&reply->body,
                 json_pack("{s:{s:o,s:s}}", "partialSuccess", "rejectedSpans",
                           json_sprintf("%" PRIu64, rejected), "errorMessage", reason));
    } else {
        http_bytes partial = {0};
        add_varint(&partial, PARTIAL_REJECTED);
        add_varint(&partial, rejected);
        add_field(&partial, PARTIAL_MESSAGE, text_of(reason));
        add_field(&reply->body, RESPONSE_PARTIAL_SUCCESS, http_bytes_text(&partial));
        ARRAY_FREE(partial);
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
        add_field(&reply->body, STATUS_MESSAGE, text_of(message));
    }
    free(message);
    free(cause);
}
