// OTLP profiles as JSON: one request, a list of them, or JSON Lines.
#include "formats/json/stream.h"
#include "formats/json/walk.h"
#include "formats/otlp/profiles/reader.h"
#include "formats/otlp/profiles/transcode.h"

struct file {
    struct profiles_reader *reader;
    struct json_stream documents;
};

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

static bool read_request(void *context, struct node request)
{
    struct file *file = context;
    struct origin origin = {.name = input_name(file->documents.input),
                            .line = file->documents.document_line,
                            .error = file->documents.error};
    if (!is_export(request)) {
        return origin_refuse(&origin, origin.message,
                             "Give OTLP exports, as the OpenTelemetry Collector's file exporter "
                             "writes them.",
                             "the document that starts here has no \"resourceProfiles\"");
    }
    struct protobuf_writer message = {0};
    bool success = request_transcode(request, &message, &origin);
    origin.message = protobuf_written(&message);
    success = success && profiles_reader_add(file->reader, &origin, &layout_1_10);
    protobuf_writer_free(&message);
    return success;
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    struct file file = {profiles_reader_new(stream), {.input = stream->input, .error = error}};
    bool success = json_stream_each(&file.documents, read_request, &file) &&
                   profiles_reader_finish(file.reader, error);
    profiles_reader_free(file.reader);
    return success;
}

// With its keys sorted, a request starts with its dictionary, which may fill the head.
static bool detect(struct text head)
{
    return json_has_key(head, "\"resourceProfiles\"") ||
           json_has_key(head, "\"resource_profiles\"") ||
           (json_has_key(head, "\"dictionary\"") &&
            (json_has_key(head, "Table\"") || json_has_key(head, "_table\"")));
}

const struct format otlp_profiles_json_format = {
    .name = "otlp",
    .description = "OTLP profiles as JSON",
    .detect = detect,
    .stream_samples = stream_samples,
};
