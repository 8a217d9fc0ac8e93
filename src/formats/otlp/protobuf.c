// OTLP spans as protobuf. An export request is a run of ResourceSpans fields, and so are requests
// that were written one after another, so a file is read one such field at a time.
#include "formats/otlp/spans.h"

#include <inttypes.h>

#include "base/protobuf.h"
#include "formats/format.h"
#include "formats/otlp/frames.h"

#define TRACE_ID_SIZE 16
#define SPAN_ID_SIZE 8

// From opentelemetry-proto's trace.proto, resource.proto and common.proto.
enum {
    REQUEST_RESOURCE_SPANS = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    RESOURCE_SPANS_RESOURCE = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    RESOURCE_SPANS_SCOPE_SPANS = PROTOBUF_TAG(2, PROTOBUF_BYTES),
    RESOURCE_ATTRIBUTE = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    SCOPE_SPANS_SPAN = PROTOBUF_TAG(2, PROTOBUF_BYTES),
    SPAN_TRACE_ID = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    SPAN_ID = PROTOBUF_TAG(2, PROTOBUF_BYTES),
    SPAN_PARENT_ID = PROTOBUF_TAG(4, PROTOBUF_BYTES),
    SPAN_NAME = PROTOBUF_TAG(5, PROTOBUF_BYTES),
    SPAN_KIND = PROTOBUF_TAG(6, PROTOBUF_VARINT),
    SPAN_START = PROTOBUF_TAG(7, PROTOBUF_FIXED64),
    SPAN_END = PROTOBUF_TAG(8, PROTOBUF_FIXED64),
    SPAN_ATTRIBUTE = PROTOBUF_TAG(9, PROTOBUF_BYTES),
    ATTRIBUTE_KEY = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    ATTRIBUTE_VALUE = PROTOBUF_TAG(2, PROTOBUF_BYTES),
    VALUE_STRING = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    VALUE_INTEGER = PROTOBUF_TAG(3, PROTOBUF_VARINT),
};

static bool read_value(struct text bytes, struct attribute_value *value)
{
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    while (protobuf_read_field(&message, &field)) {
        if (field.tag == VALUE_STRING) {
            value->string = field.bytes;
        } else if (field.tag == VALUE_INTEGER) {
            value->integer = (int64_t)field.value;
        }
    }
    return !message.failed;
}

static bool read_attribute(struct text bytes, struct text *key, struct attribute_value *value)
{
    *key = text_of("");
    *value = (struct attribute_value){.string = text_of("")};
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    while (protobuf_read_field(&message, &field)) {
        if (field.tag == ATTRIBUTE_KEY) {
            *key = field.bytes;
        } else if (field.tag == ATTRIBUTE_VALUE && !read_value(field.bytes, value)) {
            return false;
        }
    }
    return !message.failed;
}

// An id is empty, or has 8 bytes for each of its words.
static bool read_id(struct text bytes, uint64_t *words, size_t count)
{
    struct cursor id = {.rest = bytes};
    for (size_t index = 0; index < count; index++) {
        words[index] = cursor_read_big_endian(&id, sizeof *words);
    }
    return bytes.size == 0 || bytes.size == count * sizeof *words;
}

static bool read_span_field(const struct protobuf_field *field, struct span_draft *span)
{
    struct text key;
    struct attribute_value value;
    switch (field->tag) {
    case SPAN_TRACE_ID:
        return read_id(field->bytes, span->span.trace_id, 2);
    case SPAN_ID:
        return read_id(field->bytes, &span->span.id, 1);
    case SPAN_PARENT_ID:
        return read_id(field->bytes, &span->span.parent_id, 1);
    case SPAN_NAME:
        span->name = field->bytes;
        return true;
    case SPAN_KIND:
        span->span.kind = field->value <= SPAN_CONSUMER ? field->value : SPAN_UNSPECIFIED;
        return true;
    case SPAN_START:
        span->span.start = (int64_t)field->value;
        return true;
    case SPAN_END:
        span->span.end = (int64_t)field->value;
        return true;
    case SPAN_ATTRIBUTE:
        if (!read_attribute(field->bytes, &key, &value)) {
            return false;
        }
        span_draft_set_attribute(span, key, value);
        return true;
    default:
        return true;
    }
}

static bool read_span(struct span_builder *builder, struct text bytes)
{
    struct span_draft span = {.name = text_of("")};
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    while (protobuf_read_field(&message, &field)) {
        if (!read_span_field(&field, &span)) {
            return false;
        }
    }
    if (!message.failed) {
        span_builder_add(builder, &span);
    }
    return !message.failed;
}

// Calls `read` on every field with this tag.
static bool read_each(struct span_builder *builder, struct text bytes, uint32_t tag,
                      bool (*read)(struct span_builder *builder, struct text bytes))
{
    struct cursor message = {.rest = bytes};
    struct text field;
    while (protobuf_find_field(&message, tag, &field)) {
        if (!read(builder, field)) {
            return false;
        }
    }
    return !message.failed;
}

static bool read_resource_attribute(struct span_builder *builder, struct text bytes)
{
    struct text key;
    struct attribute_value value;
    if (!read_attribute(bytes, &key, &value)) {
        return false;
    }
    span_builder_set_resource(builder, key, value);
    return true;
}

static bool read_resource(struct span_builder *builder, struct text bytes)
{
    return read_each(builder, bytes, RESOURCE_ATTRIBUTE, read_resource_attribute);
}

static bool read_scope_spans(struct span_builder *builder, struct text bytes)
{
    return read_each(builder, bytes, SCOPE_SPANS_SPAN, read_span);
}

// Takes two passes, since the resource may come after its spans.
static bool read_resource_spans(struct span_builder *builder, struct text bytes)
{
    span_builder_begin_resource(builder);
    return read_each(builder, bytes, RESOURCE_SPANS_RESOURCE, read_resource) &&
           read_each(builder, bytes, RESOURCE_SPANS_SCOPE_SPANS, read_scope_spans);
}

// A request starts with the tag 0x0a, and a length that did would be far over the limit.
static bool is_framed(struct text head)
{
    return head.size > 0 && head.start[0] != REQUEST_RESOURCE_SPANS;
}

// Reads the next frame, or the next field of a bare request. `bytes` is its start.
static bool read_piece(struct span_builder *builder, struct input *input, bool framed,
                       struct text bytes, struct error *error)
{
    const char *name = input_name(input);
    uint64_t offset = input_offset(input);
    struct cursor prefix = {.rest = bytes};
    bool is_valid = framed || cursor_read_varint(&prefix) == REQUEST_RESOURCE_SPANS;
    uint64_t size =
        framed ? cursor_read_big_endian(&prefix, FRAME_PREFIX_SIZE) : cursor_read_varint(&prefix);
    size_t prefix_size = bytes.size - prefix.rest.size;
    if (is_valid && size > OTLP_MESSAGE_LIMIT) {
        return error_set(
            error, "Export the spans in smaller batches, or check the file for damage.",
            "%s: byte %" PRIu64 ": a message of %" PRIu64 " bytes is over the limit of %d MiB",
            name, offset, size, OTLP_MESSAGE_LIMIT_MIB);
    }
    if (is_valid) {
        if (!input_peek(input, prefix_size + size, &bytes, error)) {
            return false;
        }
        if (prefix.failed || bytes.size < prefix_size + size) {
            return error_set(error, INPUT_CUT_REMEDY,
                             "%s: byte %" PRIu64 ": the file is cut off in the message that "
                             "starts here",
                             name, offset);
        }
        struct text message = text_first(text_after(bytes, prefix_size), size);
        is_valid = framed ? read_each(builder, message, REQUEST_RESOURCE_SPANS, read_resource_spans)
                          : read_resource_spans(builder, message);
        input_skip(input, prefix_size + size);
    }
    return is_valid ||
           error_set(error, "Export the spans again, with only traces in the file.",
                     "%s: byte %" PRIu64 ": the message that starts here isn't valid OTLP spans",
                     name, offset);
}

static bool read_file(struct profile *profile, struct input *input, struct error *error)
{
    struct span_builder builder = {.profile = profile, .file = input_name(input)};
    struct text bytes = {0};
    bool success = input_peek(input, FIELD_PREFIX_LIMIT, &bytes, error);
    bool framed = is_framed(bytes);
    while (success && bytes.size > 0) {
        success = read_piece(&builder, input, framed, bytes, error) &&
                  input_peek(input, FIELD_PREFIX_LIMIT, &bytes, error);
    }
    success = success && span_builder_finish(&builder, error);
    span_builder_free(&builder);
    return success;
}

bool otlp_protobuf_read_request(struct span_builder *builder, struct text body, struct error *error)
{
    return read_each(builder, body, REQUEST_RESOURCE_SPANS, read_resource_spans) ||
           error_set(error, "Send an ExportTraceServiceRequest, with nothing before it.",
                     "%s: it isn't valid OTLP spans as protobuf", builder->file);
}

static bool is_trace_id(struct text bytes)
{
    return bytes.size == TRACE_ID_SIZE;
}

static bool is_span_id(struct text bytes)
{
    return bytes.size == SPAN_ID_SIZE;
}

static bool is_span(struct text bytes)
{
    return protobuf_has_field(bytes, SPAN_TRACE_ID, is_trace_id) &&
           protobuf_has_field(bytes, SPAN_ID, is_span_id);
}

static bool is_scope_spans(struct text bytes)
{
    return protobuf_has_field(bytes, SCOPE_SPANS_SPAN, is_span);
}

static bool is_resource_spans(struct text bytes)
{
    return protobuf_has_field(bytes, RESOURCE_SPANS_SCOPE_SPANS, is_scope_spans);
}

static bool is_request(struct text bytes)
{
    return protobuf_has_field(bytes, REQUEST_RESOURCE_SPANS, is_resource_spans);
}

// Protobuf has no magic number, and metrics and logs nest alike, so this looks for a span's ids.
static bool detect(struct text head)
{
    return is_framed(head) ? frames_have_request(head, is_request) : is_request(head);
}

const struct format otlp_spans_protobuf_format = {
    .name = "otlp-spans",
    .description = "OTLP spans as protobuf",
    .detect = detect,
    .read_spans = read_file,
};
