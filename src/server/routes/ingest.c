// Every way in. Each answers 200 only once all that the request brought is durable.
#include "base/units.h"
#include "report/document.h"
#include "server/connect_reply.h"
#include "server/ingest/protocols.h"
#include "server/ingest/upload.h"
#include "server/otlp_reply.h"

static json_t *describe_labels(const label_set *labels)
{
    json_t *object = json_object();
    ARRAY_EACH (pair, *labels) {
        document_set(object, pair->name, json_text(pair->value));
    }
    return object;
}

// Its whole seconds hold all of the upload, as --from and --to.
static json_t *describe_upload(const struct upload *upload)
{
    const struct timeline *timeline = upload->timeline;
    return json_pack("{s:o,s:o,s:o,s:I,s:I,s:I}", "labels", describe_labels(&upload->labels),
                     "from", document_time(upload->interval.start / SECOND * SECOND), "to",
                     document_time((upload->interval.end / SECOND + 1) * SECOND), "rows",
                     (json_int_t)(upload->samples != NULL ? upload->samples->rows.count : 0),
                     "events", (json_int_t)(timeline != NULL ? timeline->events.count : 0), "spans",
                     (json_int_t)(upload->spans != NULL ? upload->spans->spans.count : 0));
}

static json_t *describe_delivery(const struct delivery *delivery, struct write_result result)
{
    json_t *uploads = json_array();
    ARRAY_EACH (upload, delivery->uploads) {
        json_array_append_new(uploads, describe_upload(upload));
    }
    json_t *document = document_new(&delivery->profile->warnings);
    document_set(document, "stored", json_integer((json_int_t)result.stored));
    document_set(document, "repeats", json_integer((json_int_t)result.repeats));
    document_set(document, "uploads", uploads);
    return document;
}

// `take` may fill the reply, which the server drops after a failure.
static bool deliver(struct call *call,
                    bool (*take)(struct call *call, struct delivery *delivery, struct error *error),
                    struct error *error)
{
    struct delivery delivery;
    struct write_result result;
    delivery_init(&delivery, call->body_limit);
    bool success =
        take(call, &delivery, error) && delivery_write(&delivery, call->store, &result, error);
    delivery_free(&delivery);
    return success;
}

static bool handle_upload(struct call *call, struct error *error)
{
    struct delivery delivery;
    struct write_result result;
    delivery_init(&delivery, call->body_limit);
    bool success = upload_take(&delivery, call->request, error) &&
                   delivery_write(&delivery, call->store, &result, error);
    if (success) {
        call_reply_json(call, describe_delivery(&delivery, result));
    }
    delivery_free(&delivery);
    return success;
}

static bool take_pyroscope(struct call *call, struct delivery *delivery, struct error *error)
{
    return pyroscope_take(delivery, call->request, error);
}

static bool handle_pyroscope(struct call *call, struct error *error)
{
    return deliver(call, take_pyroscope, error);
}

static bool is_json(const struct call *call)
{
    return http_request_has_type(call->request, "application/json");
}

// Without this, a body of another protocol would be refused as damaged.
static bool check_type(struct call *call, const char *usual, struct error *error)
{
    static const char *const types[] = {"application/json", "application/proto",
                                        "application/protobuf", "application/x-protobuf"};
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        if (http_request_has_type(call->request, types[index])) {
            return true;
        }
    }
    call->reply->status = HTTP_UNSUPPORTED_TYPE;
    return error_set(error, "Send protobuf or JSON over plain HTTP. gRPC isn't supported.",
                     "Content-Type is '%.60s', and not %s or application/json",
                     http_request_header(call->request, "Content-Type"), usual);
}

static bool take_push(struct call *call, struct delivery *delivery, struct error *error)
{
    call->reply->content_type = is_json(call) ? "application/json" : "application/proto";
    bytes_append_text(&call->reply->body, text_of(is_json(call) ? "{}" : ""));
    return push_take(delivery, call->request->body, is_json(call), error);
}

static bool handle_push(struct call *call, struct error *error)
{
    return check_type(call, "application/proto", error) && deliver(call, take_push, error);
}

static bool take_profiles(struct call *call, struct delivery *delivery, struct error *error)
{
    otlp_reply_accept(call->reply, is_json(call), 0, "");
    return otlp_take_profiles(delivery, call->request->body, is_json(call), error);
}

static bool handle_profiles(struct call *call, struct error *error)
{
    return check_type(call, "application/x-protobuf", error) && deliver(call, take_profiles, error);
}

static bool take_spans(struct call *call, struct delivery *delivery, struct error *error)
{
    uint64_t rejected = 0;
    bool success = otlp_take_spans(delivery, call->request->body, is_json(call), &rejected, error);
    otlp_reply_accept(call->reply, is_json(call), rejected,
                      "A span needs a start, and an end that is after it and not far ahead.");
    return success;
}

static bool handle_spans(struct call *call, struct error *error)
{
    return check_type(call, "application/x-protobuf", error) && deliver(call, take_spans, error);
}

// SDKs send metrics and logs to the same endpoint, and log an error for each refusal.
static bool handle_dropped(struct call *call, struct error *error)
{
    (void)error;
    otlp_reply_accept(call->reply, is_json(call), 0, "");
    return true;
}

static void refuse_otlp(struct call *call, const struct error *error)
{
    otlp_reply_refuse(call->reply, is_json(call), call->reply->status, error);
}

static const struct route routes[] = {
    {"POST", UPLOAD_PATH, ACCESS_WRITE, LANE_INGEST, handle_upload, NULL},
    {"POST", "/ingest", ACCESS_WRITE, LANE_INGEST, handle_pyroscope, NULL},
    {"POST", "/pyroscope/ingest", ACCESS_WRITE, LANE_INGEST, handle_pyroscope, NULL},
    {"POST", "/push.v1.PusherService/Push", ACCESS_WRITE, LANE_INGEST, handle_push, connect_refuse},
    {"POST", "/v1development/profiles", ACCESS_WRITE, LANE_INGEST, handle_profiles, refuse_otlp},
    {"POST", "/v1/traces", ACCESS_WRITE, LANE_INGEST, handle_spans, refuse_otlp},
    {"POST", "/v1/metrics", ACCESS_WRITE, LANE_INGEST, handle_dropped, refuse_otlp},
    {"POST", "/v1/logs", ACCESS_WRITE, LANE_INGEST, handle_dropped, refuse_otlp},
};

const struct route_group ingest_routes = {routes, COUNT_OF(routes)};
