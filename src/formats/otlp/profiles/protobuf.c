// OTLP profiles as protobuf: one request, several in a row, or each after a 4-byte big-endian
// length, as the Collector's file exporter writes them.
#include <inttypes.h>

#include "formats/otlp/frames.h"
#include "formats/otlp/profiles/reader.h"
#include "formats/otlp/profiles/schema.h"

#define TYPE_HIGHEST_FIELD 3 // up to 1.8 a type had a temporality too
#define SEVERAL_ENTRIES 3

enum {
    RESOURCES_TAG = OTLP_BYTES(OTLP_REQUEST_RESOURCE_PROFILES),
    DICTIONARY_TAG = OTLP_BYTES(OTLP_REQUEST_DICTIONARY),
};

// A length that started like a field would be of 160 MiB or more.
static bool is_framed(struct text head)
{
    return head.size > 0 && (uint8_t)head.start[0] < RESOURCES_TAG;
}

// Makes the origin's message the next `size` bytes. `start` is where its last piece starts.
static bool message_extend(struct origin *origin, struct input *input, size_t start, uint64_t size)
{
    uint64_t offset = origin->offset + start;
    if (size > MESSAGE_LIMIT) {
        return error_set(origin->error,
                         "Export the profiles in smaller batches, or check the file for damage.",
                         "%s: byte %" PRIu64 ": the request is larger than the limit of %d MiB",
                         origin->name, offset, MESSAGE_LIMIT_MIB);
    }
    struct text bytes;
    if (!input_peek(input, size + FIELD_PREFIX_LIMIT, &bytes, origin->error)) {
        return false;
    }
    origin->message = text_first(bytes, MINIMUM(size, bytes.size));
    return size <= bytes.size ||
           error_set(origin->error, INPUT_CUT_REMEDY,
                     "%s: byte %" PRIu64 ": the file is cut off in the message that starts here",
                     origin->name, offset);
}

static bool load_frame(struct origin *origin, struct input *input)
{
    if (!message_extend(origin, input, 0, FRAME_PREFIX_SIZE)) {
        return false;
    }
    struct cursor prefix = {.rest = origin->message};
    uint64_t size = cursor_read_big_endian(&prefix, FRAME_PREFIX_SIZE);
    input_skip(input, FRAME_PREFIX_SIZE);
    origin->offset += FRAME_PREFIX_SIZE;
    return message_extend(origin, input, 0, size);
}

// Requests in a row have nothing between them. But each has one dictionary, at its end as a rule,
// and else at its start.
static bool load_request(struct origin *origin, struct input *input)
{
    origin->message.size = 0;
    for (;;) {
        size_t start = origin->message.size;
        struct text bytes;
        if (!input_peek(input, start + FIELD_PREFIX_LIMIT, &bytes, origin->error)) {
            return false;
        }
        origin->message.start = bytes.start;
        struct cursor rest = {.rest = text_after(bytes, start)};
        uint64_t tag = cursor_read_varint(&rest);
        bool leads = bytes.start[0] == DICTIONARY_TAG;
        if (bytes.size == start || (tag == DICTIONARY_TAG && leads && start > 0)) {
            return true;
        }
        uint64_t size = cursor_read_varint(&rest);
        if ((tag != RESOURCES_TAG && tag != DICTIONARY_TAG) || rest.failed) {
            return origin_refuse(origin, text_after(bytes, start), DAMAGE_REMEDY,
                                 "what starts here isn't a part of a request");
        }
        size = MINIMUM(size, MESSAGE_LIMIT) + (bytes.size - rest.rest.size);
        if (!message_extend(origin, input, start, size)) {
            return false;
        }
        if (tag == DICTIONARY_TAG && !leads) {
            return true;
        }
    }
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    struct profiles_reader *reader = profiles_reader_new(stream);
    struct input *input = stream->input;
    struct text next = {0};
    bool success = input_peek(input, 1, &next, error);
    bool framed = is_framed(next);
    while (success && next.size > 0) {
        struct origin origin = {
            .name = stream->source.name, .offset = input_offset(input), .error = error};
        success = (framed ? load_frame(&origin, input) : load_request(&origin, input)) &&
                  profiles_reader_add(reader, &origin, NULL);
        if (success) {
            input_skip(input, origin.message.size);
            success = input_peek(input, 1, &next, error);
        }
    }
    success = success && profiles_reader_finish(reader, error);
    profiles_reader_free(reader);
    return success;
}

static bool is_type(struct text bytes)
{
    return protobuf_is_numbers(bytes, TYPE_HIGHEST_FIELD);
}

static bool is_anything(struct text bytes)
{
    (void)bytes;
    return true;
}

// Spans, metrics and logs nest alike. Where a profile has its type, they have an id, a name or a
// time. The container of OTLP 1.3 is known by its two times, so that it can be refused by name.
static bool is_profile(struct text bytes)
{
    return protobuf_has_field(bytes, OTLP_BYTES(OTLP_PROFILE_SAMPLE_TYPE), is_type) ||
           (protobuf_has_field(bytes, PROTOBUF_TAG(OTLP_PROFILE_TIME, PROTOBUF_FIXED64),
                               is_anything) &&
            protobuf_has_field(bytes, PROTOBUF_TAG(OTLP_PROFILE_SAMPLE, PROTOBUF_FIXED64),
                               is_anything));
}

static bool is_scope(struct text bytes)
{
    return protobuf_has_field(bytes, OTLP_BYTES(OTLP_SCOPE_PROFILE), is_profile);
}

static bool is_resource(struct text bytes)
{
    return protobuf_has_field(bytes, OTLP_BYTES(OTLP_RESOURCE_PROFILES_SCOPE), is_scope);
}

// A dictionary has the number of a pprof sample, whose fields are never empty, and fewer.
static bool is_dictionary(struct text bytes)
{
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    size_t empty_entries = 0;
    size_t mappings = 0;
    while (protobuf_read_partial_field(&message, &field)) {
        if ((field.tag & 7) != PROTOBUF_BYTES || field.tag >> 3 > OTLP_DICTIONARY_STACK) {
            return false;
        }
        mappings += field.tag >> 3 == OTLP_DICTIONARY_MAPPING;
        empty_entries += field.value == 0 && field.tag >> 3 != OTLP_DICTIONARY_MAPPING &&
                         field.tag >> 3 != OTLP_DICTIONARY_FUNCTION;
    }
    return empty_entries > 0 || mappings >= SEVERAL_ENTRIES;
}

static bool is_request(struct text bytes)
{
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    while (protobuf_read_partial_field(&message, &field) &&
           (field.tag == RESOURCES_TAG || field.tag == DICTIONARY_TAG)) {
        if (field.tag == RESOURCES_TAG ? is_resource(field.bytes) : is_dictionary(field.bytes)) {
            return true;
        }
    }
    return false;
}

static bool detect(struct text head)
{
    return is_framed(head) ? frames_have_request(head, is_request) : is_request(head);
}

const struct format otlp_profiles_protobuf_format = {
    .name = "otlp",
    .description = "OTLP profiles as protobuf",
    .detect = detect,
    .stream_samples = stream_samples,
};
