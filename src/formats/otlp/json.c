// OTLP spans as JSON. The specification asks for camelCase keys, hex ids and numbered kinds, but
// protobuf's own JSON printers write snake_case, base64 and names, so both are read.
#include "formats/otlp/spans.h"

#include <inttypes.h>
#include <strings.h>

#include "formats/format.h"
#include "formats/json/stream.h"
#include "formats/json/walk.h"
#include "formats/otlp/json_values.h"

struct reader {
    struct span_builder *builder;
    struct json_stream stream; // it counts the spans
};

static struct node get_member(struct node object, const char *key, const char *other_key)
{
    struct node member = node_member(&object, key);
    return member.type == NODE_ABSENT && other_key != NULL ? node_member(&object, other_key)
                                                           : member;
}

static bool read_kind(struct node value, enum span_kind *kind)
{
    int64_t number = 0;
    if (otlp_json_integer(value, &number)) {
        *kind = number >= 0 && number <= SPAN_CONSUMER ? number : SPAN_UNSPECIFIED;
        return true;
    }
    struct text name = otlp_json_text(value);
    *kind = span_kind_named(name);
    text_take(&name, "SPAN_KIND_");
    return *kind != SPAN_UNSPECIFIED || strcasecmp(name.start, "UNSPECIFIED") == 0;
}

static struct text get_key(struct node attribute)
{
    return otlp_json_text(get_member(attribute, "key", NULL));
}

static struct attribute_value get_value(struct node attribute)
{
    struct node any = get_member(attribute, "value", NULL);
    struct attribute_value value = {
        .string = otlp_json_text(get_member(any, "stringValue", "string_value"))};
    if (value.string.size == 0) {
        otlp_json_integer(get_member(any, "intValue", "int_value"), &value.integer);
    }
    return value;
}

// Returns what is wrong with the span, or NULL.
static const char *decode_span(struct node object, struct span_draft *decoded)
{
    struct span *span = &decoded->span;
    if (object.type != NODE_OBJECT) {
        return "it isn't an object";
    }
    if (!otlp_json_id(get_member(object, "traceId", "trace_id"), span->trace_id, 2)) {
        return "traceId isn't 16 bytes in hex or base64";
    }
    if (!otlp_json_id(get_member(object, "spanId", "span_id"), &span->id, 1)) {
        return "spanId isn't 8 bytes in hex or base64";
    }
    if (!otlp_json_id(get_member(object, "parentSpanId", "parent_span_id"), &span->parent_id, 1)) {
        return "parentSpanId isn't 8 bytes in hex or base64";
    }
    if (!read_kind(get_member(object, "kind", NULL), &span->kind)) {
        return "kind isn't a number, or a name like SPAN_KIND_SERVER";
    }
    if (!otlp_json_integer(get_member(object, "startTimeUnixNano", "start_time_unix_nano"),
                           &span->start)) {
        return "startTimeUnixNano isn't a whole number of nanoseconds";
    }
    if (!otlp_json_integer(get_member(object, "endTimeUnixNano", "end_time_unix_nano"),
                           &span->end)) {
        return "endTimeUnixNano isn't a whole number of nanoseconds";
    }
    decoded->name = otlp_json_text(get_member(object, "name", NULL));
    struct node attributes = get_member(object, "attributes", NULL);
    struct node_list items = node_items(&attributes);
    for (struct node item; node_list_take(&items, &item);) {
        span_draft_set_attribute(decoded, get_key(item), get_value(item));
    }
    return NULL;
}

static bool read_span(struct reader *reader, struct node object)
{
    struct span_draft span = {0};
    const char *fault = decode_span(object, &span);
    reader->stream.counted++;
    if (fault != NULL) {
        return error_set(reader->stream.error,
                         "Export the spans again as OTLP, and don't pass them through a tool that "
                         "rewrites ids or large numbers.",
                         "%s:%" PRIu64 ": span %zu of the document that starts here: %s",
                         reader->builder->file, reader->stream.document_line,
                         reader->stream.counted, fault);
    }
    span_builder_add(reader->builder, &span);
    return true;
}

static bool refuse_document(const struct reader *reader, const char *fault, const char *key)
{
    return error_set(reader->stream.error,
                     "Give OTLP trace exports, as the OpenTelemetry Collector's file exporter "
                     "writes them.",
                     "%s:%" PRIu64 ": the document that starts here %s \"%s\"",
                     reader->builder->file, reader->stream.document_line, fault, key);
}

// Calls `read` on each item of a list, which may be absent.
static bool read_each(struct reader *reader, struct node object, const char *key,
                      const char *other_key, bool (*read)(struct reader *reader, struct node item))
{
    struct node list = get_member(object, key, other_key);
    if (object.type != NODE_OBJECT || (list.type != NODE_ABSENT && list.type != NODE_ARRAY)) {
        return refuse_document(reader, "has something else in the place of the list", key);
    }
    struct node_list items = node_items(&list);
    for (struct node item; node_list_take(&items, &item);) {
        if (!read(reader, item)) {
            return false;
        }
    }
    return true;
}

static bool read_scope_spans(struct reader *reader, struct node object)
{
    return read_each(reader, object, "spans", NULL, read_span);
}

static void read_resource(struct span_builder *builder, struct node resource)
{
    span_builder_begin_resource(builder);
    struct node attributes = get_member(resource, "attributes", NULL);
    struct node_list items = node_items(&attributes);
    for (struct node item; node_list_take(&items, &item);) {
        span_builder_set_resource(builder, get_key(item), get_value(item));
    }
}

static bool read_resource_spans(struct reader *reader, struct node object)
{
    read_resource(reader->builder, get_member(object, "resource", NULL));
    // Scopes were called instrumentation libraries before OTLP 0.15.
    return read_each(reader, object, "scopeSpans", "scope_spans", read_scope_spans) &&
           read_each(reader, object, "instrumentationLibrarySpans", "instrumentation_library_spans",
                     read_scope_spans);
}

static bool read_request(void *context, struct node request)
{
    struct reader *reader = context;
    // One file exporter may be shared by all of the Collector's pipelines.
    if (get_member(request, "resourceMetrics", "resource_metrics").type != NODE_ABSENT ||
        get_member(request, "resourceLogs", "resource_logs").type != NODE_ABSENT) {
        return true;
    }
    if (request.size > 0 &&
        get_member(request, "resourceSpans", "resource_spans").type == NODE_ABSENT) {
        return refuse_document(reader, "has no", "resourceSpans");
    }
    return read_each(reader, request, "resourceSpans", "resource_spans", read_resource_spans);
}

static bool read_file(struct profile *profile, struct input *input, struct error *error)
{
    struct span_builder builder = {.profile = profile, .file = input_name(input)};
    struct reader reader = {&builder, {.input = input, .error = error}};
    bool success = json_stream_each(&reader.stream, read_request, &reader) &&
                   span_builder_finish(&builder, error);
    span_builder_free(&builder);
    return success;
}

// A request's body is walked, since its whole tree would take a recorder five times its size.
struct body {
    struct reader reader;
    struct text text;
    struct json_walk walk;
    struct node_parser *resource_parser;
    bool has_members; // of the present request
    bool has_signal;
};

static struct text body_rest(const struct body *body)
{
    return text_after(body->text, input_offset(body->walk.input));
}

static bool is_key(const char *key, const char *name, const char *other_name)
{
    return strcmp(key, name) == 0 || strcmp(key, other_name) == 0;
}

static bool walk_span(void *context, const struct node *span)
{
    return read_span(&((struct body *)context)->reader, *span);
}

static bool walk_scope_member(void *context, const char *key)
{
    struct json_walk *walk = &((struct body *)context)->walk;
    return strcmp(key, "spans") == 0 ? json_walk_items(walk, walk_span) : json_walk_skip(walk);
}

static bool walk_scope(void *context)
{
    return json_walk_object(&((struct body *)context)->walk, walk_scope_member);
}

static bool walk_resource_member(void *context, const char *key)
{
    struct json_walk *walk = &((struct body *)context)->walk;
    bool has_scopes = is_key(key, "scopeSpans", "scope_spans") ||
                      is_key(key, "instrumentationLibrarySpans", "instrumentation_library_spans");
    return has_scopes ? json_walk_array(walk, walk_scope) : json_walk_skip(walk);
}

// The resource may come after its spans, so it is looked up ahead. The walk reports its faults.
static bool walk_resource_spans(void *context)
{
    struct body *body = context;
    struct text text = json_peek_member(body_rest(body), "resource");
    struct node resource = {0};
    if (text.size > 0 && node_parse(body->resource_parser, text.start, text.size, &resource)) {
        resource = (struct node){0};
    }
    read_resource(body->reader.builder, resource);
    return json_walk_object(&body->walk, walk_resource_member);
}

static bool walk_request_member(void *context, const char *key)
{
    struct body *body = context;
    bool has_spans = is_key(key, "resourceSpans", "resource_spans");
    body->has_members = true;
    body->has_signal |= has_spans || is_key(key, "resourceMetrics", "resource_metrics") ||
                        is_key(key, "resourceLogs", "resource_logs");
    return has_spans ? json_walk_array(&body->walk, walk_resource_spans)
                     : json_walk_skip(&body->walk);
}

static bool walk_request(void *context)
{
    struct body *body = context;
    body->has_members = false;
    body->has_signal = false;
    return json_walk_object(&body->walk, walk_request_member) &&
           (body->has_signal || !body->has_members ||
            refuse_document(&body->reader, "has no", "resourceSpans"));
}

// Passes blanks and byte-order marks. False at the end of the body.
static bool body_find_document(struct body *body)
{
    struct text rest = body_rest(body);
    size_t size = rest.size;
    while (rest.size > 0) {
        if (character_is_blank(rest.start[0])) {
            body->walk.lines_passed += rest.start[0] == '\n';
            rest = text_after(rest, 1);
        } else if (!text_take(&rest, BYTE_ORDER_MARK)) {
            break;
        }
    }
    input_skip(body->walk.input, size - rest.size);
    return rest.size > 0;
}

bool otlp_json_read_request(struct span_builder *builder, struct text body, struct error *error)
{
    struct body state = {
        .reader = {builder, {.error = error}},
        .text = body,
        .walk = {.input = input_open_memory(body, builder->file),
                 .error = error,
                 .context = &state},
        .resource_parser = node_parser_new(),
    };
    bool success = true;
    while (success && body_find_document(&state)) {
        state.reader.stream.document_line = state.walk.lines_passed + 1;
        state.reader.stream.counted = 0;
        success = text_starts_with(body_rest(&state), "[")
                      ? json_walk_array(&state.walk, walk_request)
                      : walk_request(&state);
    }
    node_parser_free(state.resource_parser);
    input_close(state.walk.input);
    json_walk_free(&state.walk);
    return success;
}

static bool detect(struct text head)
{
    const char *const keys[] = {"\"resourceSpans\"",    "\"resource_spans\"", "\"resourceMetrics\"",
                                "\"resource_metrics\"", "\"resourceLogs\"",   "\"resource_logs\""};
    for (size_t index = 0; index < COUNT_OF(keys); index++) {
        if (json_has_key(head, keys[index])) {
            return true;
        }
    }
    return false;
}

const struct format otlp_spans_json_format = {
    .name = "otlp-spans",
    .description = "OTLP spans as JSON",
    .detect = detect,
    .read_spans = read_file,
};
