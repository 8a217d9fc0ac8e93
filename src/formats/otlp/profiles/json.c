// OTLP profiles as JSON: one request, a list of them, or JSON Lines.
#include "formats/json/stream.h"
#include "formats/otlp/profiles/reader.h"
#include "formats/otlp/profiles/transcode.h"

// One file exporter may be shared by all of the Collector's pipelines.
static bool is_export(struct node request)
{
    static const char *const keys[] = {"resourceProfiles", "resource_profiles", "dictionary",
                                       "resourceSpans",    "resource_spans",    "resourceMetrics",
                                       "resource_metrics", "resourceLogs",      "resource_logs"};
    for (size_t index = 0; index < COUNT_OF(keys); index++) {
        if (node_member(&request, keys[index]).type != NODE_ABSENT) {
            return true;
        }
    }
    return request.type == NODE_OBJECT && request.size == 0;
}

static bool read_request(struct profiles_reader *reader, struct node request, struct origin origin)
{
    if (!is_export(request)) {
        return origin_refuse(&origin, origin.message,
                             "Give OTLP exports, as the OpenTelemetry Collector's file exporter "
                             "writes them.",
                             "the document that starts here has no \"resourceProfiles\"");
    }
    struct protobuf_writer message = {0};
    bool success = request_transcode(request, &message, &origin);
    origin.message = protobuf_written(&message);
    success = success && profiles_reader_add(reader, &origin, &layout_1_10);
    protobuf_writer_free(&message);
    return success;
}

static bool read_document(struct profiles_reader *reader, struct node document,
                          struct origin origin)
{
    struct node_list items = node_items(&document);
    for (struct node item; node_list_take(&items, &item);) {
        if (!read_request(reader, item, origin)) {
            return false;
        }
    }
    return document.type == NODE_ARRAY || read_request(reader, document, origin);
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    struct profiles_reader *reader = profiles_reader_new(stream);
    struct json_stream documents = {.input = stream->input};
    struct node document;
    bool success = json_stream_read(&documents, &document, error);
    while (success && document.type != NODE_ABSENT) {
        struct origin origin = {
            .name = stream->source.name, .line = documents.document_line, .error = error};
        success = read_document(reader, document, origin) &&
                  json_stream_read(&documents, &document, error);
    }
    success = success && profiles_reader_finish(reader, error);
    json_stream_free(&documents);
    profiles_reader_free(reader);
    return success;
}

static bool has_key(struct text head, const char *quoted)
{
    while (text_take_through(&head, quoted)) {
        if (text_starts_with(text_trim_start(head), ":")) {
            return true;
        }
    }
    return false;
}

// With its keys sorted, a request starts with its dictionary, which may fill the head.
static bool detect(struct text head)
{
    head = text_trim_start(head);
    if (!text_starts_with(head, "{") && !text_starts_with(head, "[")) {
        return false;
    }
    return has_key(head, "\"resourceProfiles\"") || has_key(head, "\"resource_profiles\"") ||
           (has_key(head, "\"dictionary\"") &&
            (has_key(head, "Table\"") || has_key(head, "_table\"")));
}

const struct format otlp_profiles_json_format = {
    .name = "otlp",
    .description = "OTLP profiles as JSON",
    .detect = detect,
    .stream_samples = stream_samples,
};
