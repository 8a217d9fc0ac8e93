// Pyroscope's QuerierService over the Connect protocol, for Grafana: a POST of one bare message, in
// protobuf or JSON, and a reply in the same.
#include "server/connect_reply.h"
#include "server/querier/methods.h"

#define SERVICE "/querier.v1.QuerierService/"
#define BODY_LIMIT ((size_t)1 << 20)

static void write_json(FILE *out, const void *message)
{
    message_write_json(out, *(const struct message *)message);
}

static bool answer(struct call *call, const struct querier_method *method, bool is_json,
                   struct querier_call *query, struct error *error)
{
    struct protobuf_writer converted = {0};
    struct text body = call->request->body.size > 0 ? call->request->body : text_of("");
    bool success = !is_json || message_from_json(body, method->request, &converted, error);
    query->request =
        (struct message){method->request, is_json ? protobuf_written(&converted) : body};
    success = success &&
              (message_check(query->request) ||
               error_set(error, "Send its request as querier.proto has it, with no gRPC prefix.",
                         "the body isn't a request for %s", method->name)) &&
              method->answer(query, error);
    protobuf_writer_free(&converted);
    if (success && is_json) {
        struct message reply = {method->reply, protobuf_written(&query->reply)};
        call_reply_written(call, "application/json", write_json, &reply);
    } else if (success) {
        bytes_append_text(&call->reply->body, protobuf_written(&query->reply));
        call->reply->content_type = "application/proto";
    }
    return success;
}

static bool handle_method(struct call *call, struct error *error)
{
    const struct http_request *request = call->request;
    bool is_json = http_request_has_type(request, "application/json");
    if (!is_json && !http_request_has_type(request, "application/proto")) {
        call->reply->status = HTTP_UNSUPPORTED_TYPE;
        return error_set(error, "Send application/proto or application/json.",
                         "Content-Type '%.60s' isn't supported",
                         http_request_header(request, "Content-Type"));
    }
    if (request->body.size > BODY_LIMIT) {
        error_set(error, "Ask for less.", "the body is over the limit of %zu MiB",
                  BODY_LIMIT >> 20);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    const char *name = request->path + strlen(SERVICE);
    const struct querier_method *method = querier_find_method(name);
    struct querier_call query = {.store = call->store, .progress = call->progress};
    bool success = method != NULL ? answer(call, method, is_json, &query, error)
                                  : querier_refuse_feature(&query, name, error);
    if (query.is_unimplemented) {
        call->reply->status = HTTP_NOT_IMPLEMENTED;
    }
    protobuf_writer_free(&query.reply);
    notes_free(&query.warnings);
    return success;
}

#define METHOD(name)                                                                               \
    {                                                                                              \
        "POST", SERVICE name, ACCESS_READ, LANE_QUERY, handle_method, connect_refuse               \
    }

static const struct route ROUTES[] = {
    METHOD("ProfileTypes"),
    METHOD("LabelNames"),
    METHOD("LabelValues"),
    METHOD("Series"),
    METHOD("GetProfileStats"),
    METHOD("SelectSeries"),
    METHOD("SelectMergeStacktraces"),
    METHOD("SelectMergeSpanProfile"),
    METHOD("SelectMergeProfile"),
    METHOD("Diff"),
    METHOD("SelectHeatmap"),
    METHOD("AnalyzeQuery"),
};

const struct route_group querier_routes = {ROUTES, COUNT_OF(ROUTES)};
