#include "server/receiver/span_receiver.h"

#include <inttypes.h>

#include "base/calendar.h"
#include "base/units.h"
#include "formats/otlp/spans.h"
#include "server/otlp_reply.h"
#include "server/receiver/forwarder.h"
#include "server/receiver/span_batcher.h"

#define TRACES_PATH "/v1/traces"

// Packed or unpacked. An SDK's batch of 512 spans takes well under 1 MiB.
#define BODY_LIMIT ((size_t)16 << 20)

// SDKs send a batch every 5 s, and it takes a moment to arrive.
#define LAST_BATCH_DELAY (6 * SECOND)

struct span_receiver {
    struct http_server *server;
    struct span_batcher *batcher;
    struct forwarder *forwarder; // may be NULL
    char *url;

    // Only the server's thread touches these while it runs.
    uint64_t refused;
    struct error first_refusal;
    uint64_t rejected_spans;
};

static bool is_json(const struct http_request *request)
{
    return http_request_has_type(request, "application/json");
}

static bool is_traces(const struct http_request *request)
{
    return strcmp(request->path, TRACES_PATH) == 0;
}

static enum http_status check_request(const struct span_receiver *receiver,
                                      const struct http_request *request, struct error *error)
{
    if (!is_traces(request) && strcmp(request->path, "/v1/metrics") != 0 &&
        strcmp(request->path, "/v1/logs") != 0) {
        error_set(error, "Send spans to " TRACES_PATH ".", "there is nothing at '%.80s'",
                  request->path);
        return HTTP_NOT_FOUND;
    }
    if (strcmp(request->method, "POST") != 0) {
        error_set(error, "Use POST.", "%s doesn't take %.20s", request->path, request->method);
        return HTTP_METHOD_NOT_ALLOWED;
    }
    if (!is_json(request) && !http_request_has_type(request, "application/x-protobuf") &&
        !http_request_has_type(request, "application/protobuf")) {
        error_set(error, "Send application/x-protobuf or application/json.",
                  "Content-Type '%.80s' isn't OTLP's",
                  http_request_header(request, "Content-Type"));
        return HTTP_UNSUPPORTED_TYPE;
    }
    if (receiver->forwarder != NULL && forwarder_has_sent(receiver->forwarder, request)) {
        error_set(error, "Forward to another address than the one listened on.",
                  "a forwarded request came back");
        return HTTP_LOOP_DETECTED;
    }
    return HTTP_OK;
}

static enum http_status check_intake(enum http_status intake, struct error *error)
{
    if (intake == HTTP_TOO_LARGE) {
        error_set(error, "Send smaller batches.", "the body is over the limit of %zu MiB",
                  BODY_LIMIT >> 20);
    } else if (intake == HTTP_BAD_REQUEST) {
        error_set(error, "Leave out %00.", "the query holds a NUL");
    } else if (intake != HTTP_OK) {
        error_set(error, "Send it again, or in smaller batches.",
                  "the body gave way to others that came faster");
    }
    return intake;
}

// A request is read apart from the batch, so that a bad one leaves nothing behind.
static enum http_status take_spans(struct span_receiver *receiver, struct text body, bool as_json,
                                   uint64_t *rejected, struct error *error)
{
    struct span_builder builder = {.profile = profile_new(), .file = "the body"};
    enum http_status status = HTTP_OK;
    if (!(as_json ? otlp_json_read_request : otlp_protobuf_read_request)(&builder, body, error)) {
        status = HTTP_BAD_REQUEST;
    } else if (!span_batcher_add(receiver->batcher, builder.profile)) {
        error_set(error, "Send it again, or record to a faster disk.",
                  "spans come faster than they can be written");
        status = HTTP_UNAVAILABLE;
    }
    *rejected = builder.backwards + builder.untimed;
    profile_free(builder.profile);
    span_builder_free(&builder);
    return status;
}

static enum http_status take_traces(struct span_receiver *receiver,
                                    const struct http_request *request, uint64_t *rejected,
                                    struct error *error)
{
    byte_list room = {0};
    struct text body;
    enum http_status status = http_request_unpack(request, BODY_LIMIT, &room, &body, error);
    if (status == HTTP_OK) {
        status = take_spans(receiver, body, is_json(request), rejected, error);
    }
    ARRAY_FREE(room);
    // The readers' own remedies are for files.
    if (status == HTTP_BAD_REQUEST) {
        error_set(error, "Send OTLP traces, encoded as Content-Type and Content-Encoding say.",
                  "%s", error->cause);
    }
    return status;
}

static void handle(void *context, const struct http_request *request, enum http_status intake,
                   struct http_reply *reply)
{
    struct span_receiver *receiver = context;
    struct error error;
    uint64_t rejected = 0;
    enum http_status status = check_request(receiver, request, &error);
    if (status == HTTP_OK) {
        status = check_intake(intake, &error);
    }
    if (status == HTTP_OK && is_traces(request)) {
        status = take_traces(receiver, request, &rejected, &error);
    }
    if (status != HTTP_OK) {
        // A GET is someone looking whether the port is open, and loses no spans.
        if (strcmp(request->method, "GET") != 0 && receiver->refused++ == 0) {
            receiver->first_refusal = error;
        }
        otlp_reply_refuse(reply, is_json(request), status, &error);
        return;
    }
    if (receiver->forwarder != NULL) {
        forwarder_add(receiver->forwarder, request);
    }
    receiver->rejected_spans += rejected;
    otlp_reply_accept(reply, is_json(request), rejected,
                      "A span needs a start, and an end that isn't before it.");
}

// Takes the collector's base URL, or that of its traces, as SDKs have a setting for each.
static struct forwarder *start_forwarder(const char *url, struct error *error)
{
    size_t suffix = text_ends_with(text_of(url), TRACES_PATH) ? strlen(TRACES_PATH) : 0;
    char *base = memory_format("%.*s", (int)(strlen(url) - suffix), url);
    struct forwarder *forwarder = forwarder_start(base, error);
    free(base);
    return forwarder;
}

static bool start_parts(struct span_receiver *receiver, const struct span_receiver_options *options,
                        struct error *error)
{
    if (options->forward_url != NULL) {
        receiver->forwarder = start_forwarder(options->forward_url, error);
        if (receiver->forwarder == NULL) {
            return false;
        }
    }
    receiver->batcher = span_batcher_start(options, error);
    if (receiver->batcher == NULL) {
        return false;
    }
    struct http_server_options serving = {
        .address = options->address,
        .body_limit = BODY_LIMIT,
        .memory_limit = BODY_LIMIT + BODY_LIMIT / 4,
        .handle = handle,
        .context = receiver,
    };
    receiver->server = http_server_start(&serving, error);
    return receiver->server != NULL;
}

struct span_receiver *span_receiver_start(const struct span_receiver_options *options,
                                          struct error *error)
{
    struct span_receiver *receiver = NEW(struct span_receiver, 1);
    if (!start_parts(receiver, options, error)) {
        span_receiver_free(receiver);
        return NULL;
    }
    receiver->url = memory_format("%s", http_server_url(receiver->server));
    return receiver;
}

const char *span_receiver_url(const struct span_receiver *receiver)
{
    return receiver->url;
}

bool span_receiver_wait(struct span_receiver *receiver, int64_t end, int64_t patience)
{
    int64_t left = end + LAST_BATCH_DELAY - calendar_now();
    return left <= 0 || span_batcher_wait_past(receiver->batcher, end, MINIMUM(left, patience)) ||
           left <= patience;
}

static void warn_of_losses(const struct span_receiver *receiver, note_list *warnings)
{
    if (receiver->refused > 0) {
        notes_add(warnings, "Refused %" PRIu64 " OTLP request%s: %s. %s", receiver->refused,
                  receiver->refused == 1 ? "" : "s, the first for this",
                  receiver->first_refusal.cause, receiver->first_refusal.remedy);
    }
    if (receiver->rejected_spans > 0) {
        notes_add(warnings, "Left out %" PRIu64 " span%s without a start, or an end after it.",
                  receiver->rejected_spans, receiver->rejected_spans == 1 ? "" : "s");
    }
}

bool span_receiver_stop(struct span_receiver *receiver, note_list *warnings, struct error *error)
{
    http_server_stop(receiver->server);
    receiver->server = NULL;
    bool delivered = span_batcher_finish(receiver->batcher, error);
    warn_of_losses(receiver, warnings);
    if (delivered && span_receiver_count(receiver) == 0) {
        notes_add(warnings,
                  "No spans came, so a forecast will have no latencies. Run the service under load "
                  "with OTEL_EXPORTER_OTLP_ENDPOINT=%s and "
                  "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf: gRPC isn't received.",
                  receiver->url);
    }
    if (receiver->forwarder != NULL) {
        forwarder_finish(receiver->forwarder, warnings);
    }
    return delivered;
}

uint64_t span_receiver_count(struct span_receiver *receiver)
{
    return span_batcher_delivered(receiver->batcher);
}

void span_receiver_free(struct span_receiver *receiver)
{
    if (receiver == NULL) {
        return;
    }
    http_server_stop(receiver->server);
    span_batcher_free(receiver->batcher);
    forwarder_free(receiver->forwarder);
    free(receiver->url);
    free(receiver);
}
