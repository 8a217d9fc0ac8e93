// The store's own reads, from which a client can run any analysis. They are POSTs, as thousands of
// ids don't fit in a URL.
#include "server/route.h"
#include "store/remote/shipment.h"

#define BODY_LIMIT ((size_t)8 << 20) // about 400,000 ids

struct reading {
    const char *content_type;
    const char *keys[7]; // that the body may have beside the range
    bool (*write)(FILE *out, struct store *store, const struct wire_request *request,
                  struct error *error);
};

static bool parse_body(struct node_parser *parser, struct text body, struct node *document,
                       struct error *error)
{
    if (body.size > BODY_LIMIT) {
        error_set(error, "Ask for fewer series at a time.", "the body is over the limit of %zu MiB",
                  BODY_LIMIT >> 20);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    text_take(&body, BYTE_ORDER_MARK);
    const char *fault = node_parse(parser, body.start, body.size, document);
    return fault == NULL || error_set(error, "Send an object with start_ns and end_ns.",
                                      "the body isn't JSON: %s", fault);
}

static bool serve(struct call *call, const struct reading *reading, struct error *error)
{
    struct node_parser *parser = node_parser_new();
    struct node document;
    struct wire_request request = {0};
    note_list warnings = {0};
    bool success = parse_body(parser, call->request->body, &document, error) &&
                   wire_read_request(&document, reading->keys, &request, error);
    request.read.progress = call->progress;
    request.read.warnings = &warnings;

    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    success = success && reading->write(out, call->store, &request, error);
    char *bytes = memory_stream_close(&stream);
    if (success) {
        call->reply->body = (byte_list){bytes, stream.size, stream.size};
        call->reply->content_type = reading->content_type;
    } else {
        free(bytes);
    }
    notes_free(&warnings);
    wire_request_free(&request);
    node_parser_free(parser);
    return success;
}

static bool write_series(FILE *out, struct store *store, const struct wire_request *request,
                         struct error *error)
{
    series_list list;
    bool success = store_list_series(store, &request->read, request->service, &list, error);
    wire_begin_reply(out, request->read.warnings, "series");
    wire_write_series(out, &list);
    wire_end_reply(out);
    series_list_free(&list);
    return success;
}

static bool check_type(const struct wire_request *request, struct error *error)
{
    return request->samples.type != NULL ||
           error_set(error, "Give one that the series list.", "the body has no 'type'");
}

static bool write_totals(FILE *out, struct store *store, const struct wire_request *request,
                         struct error *error)
{
    total_list list = {0};
    bool success = check_type(request, error) &&
                   store_list_totals(store, &request->read, request->samples.type, request->step,
                                     &list, error);
    wire_begin_reply(out, request->read.warnings, "totals");
    wire_write_totals(out, &list);
    wire_end_reply(out);
    ARRAY_FREE(list);
    return success;
}

static bool write_stretches(FILE *out, struct store *store, const struct wire_request *request,
                            struct error *error)
{
    stretch_list list;
    bool success = store_list_stretches(store, &request->read, &list, error);
    wire_begin_reply(out, request->read.warnings, "stretches");
    wire_write_stretches(out, &list);
    wire_end_reply(out);
    ARRAY_FREE(list);
    return success;
}

static bool write_samples(FILE *out, struct store *store, const struct wire_request *request,
                          struct error *error)
{
    return (request->samples.least_rate == 0 || check_type(request, error)) &&
           shipment_write_samples(out, store, &request->read, &request->samples, error);
}

static bool write_timelines(FILE *out, struct store *store, const struct wire_request *request,
                            struct error *error)
{
    return shipment_write_timelines(out, store, &request->read, error);
}

static bool write_spans(FILE *out, struct store *store, const struct wire_request *request,
                        struct error *error)
{
    return shipment_write_spans(out, store, &request->read, error);
}

static bool handle_series(struct call *call, struct error *error)
{
    return serve(call, &(struct reading){"application/json", {"service"}, write_series}, error);
}

static bool handle_totals(struct call *call, struct error *error)
{
    struct reading reading = {"application/json", {"series", "type", "step_ns"}, write_totals};
    return serve(call, &reading, error);
}

static bool handle_stretches(struct call *call, struct error *error)
{
    return serve(call, &(struct reading){"application/json", {"series"}, write_stretches}, error);
}

static bool handle_samples(struct call *call, struct error *error)
{
    struct reading reading = {
        SHIPMENT_TYPE,
        {"series", "type", "least_rate", "keep_times", "keep_all_labels", "keep_labels"},
        write_samples,
    };
    return serve(call, &reading, error);
}

static bool handle_timelines(struct call *call, struct error *error)
{
    return serve(call, &(struct reading){SHIPMENT_TYPE, {"series"}, write_timelines}, error);
}

static bool handle_spans(struct call *call, struct error *error)
{
    struct reading reading = {SHIPMENT_TYPE, {"series", "omit_parents"}, write_spans};
    return serve(call, &reading, error);
}

static const struct route ROUTES[] = {
    {"POST", WIRE_PATH "series", ACCESS_READ, LANE_QUERY, handle_series, NULL},
    {"POST", WIRE_PATH "totals", ACCESS_READ, LANE_QUERY, handle_totals, NULL},
    {"POST", WIRE_PATH "stretches", ACCESS_READ, LANE_QUERY, handle_stretches, NULL},
    {"POST", WIRE_PATH "samples", ACCESS_READ, LANE_QUERY, handle_samples, NULL},
    {"POST", WIRE_PATH "timelines", ACCESS_READ, LANE_QUERY, handle_timelines, NULL},
    {"POST", WIRE_PATH "spans", ACCESS_READ, LANE_QUERY, handle_spans, NULL},
};

const struct route_group store_routes = {ROUTES, COUNT_OF(ROUTES)};
