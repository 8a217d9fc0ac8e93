#include "formats/requests/traces.h"

#include <inttypes.h>
#include <strings.h>

#include "base/calendar.h"
#include "base/units.h"
#include "formats/words.h"

#define MOST_MICROSECONDS (INT64_MAX / 2 / MICROSECOND)

// The stream's limit on nesting bounds the recursion.
// NOLINTNEXTLINE(misc-no-recursion)
static bool read_items(void *context, struct node node)
{
    struct trace_reader *reader = context;
    if (node.type != NODE_ARRAY) {
        return node.type == NODE_OBJECT
                   ? reader->read_item(reader, node)
                   : trace_refuse_document(reader, "lists something other than traces or spans");
    }
    struct node_list items = node_items(&node);
    for (struct node item; node_list_take(&items, &item);) {
        if (!read_items(reader, item)) {
            return false;
        }
    }
    return true;
}

bool traces_read(struct profile *profile, struct input *input, const char *remedy,
                 bool (*read_item)(struct trace_reader *reader, struct node item),
                 const struct json_envelope *envelope, struct error *error)
{
    struct trace_reader reader = {
        .builder = {.profile = profile, .file = input_name(input)},
        .stream = {.input = input, .error = error, .envelope = envelope},
        .read_item = read_item,
        .remedy = remedy,
    };
    bool success = json_stream_each(&reader.stream, read_items, &reader) &&
                   span_builder_finish(&reader.builder, error);
    span_builder_free(&reader.builder);
    ARRAY_FREE(reader.endpoint);
    return success;
}

bool trace_refuse_span(const struct trace_reader *reader, const char *fault)
{
    return error_set(reader->stream.error, reader->remedy,
                     "%s:%" PRIu64 ": span %zu of the document that starts here: %s",
                     reader->builder.file, reader->stream.document_line, reader->stream.counted,
                     fault);
}

bool trace_refuse_document(const struct trace_reader *reader, const char *fault)
{
    return error_set(reader->stream.error, reader->remedy,
                     "%s:%" PRIu64 ": the document that starts here %s", reader->builder.file,
                     reader->stream.document_line, fault);
}

struct attribute_value trace_value(struct node value)
{
    return (struct attribute_value){
        .string = value.type == NODE_STRING ? (struct text){value.string, value.size} : text_of(""),
        .integer = value.type == NODE_INTEGER ? value.integer : 0,
    };
}

struct text trace_text(struct node object, const char *key)
{
    return trace_value(node_member(&object, key)).string;
}

bool trace_read_id(struct node object, const char *key, uint64_t *words, size_t count)
{
    struct node value = node_member(&object, key);
    return (value.type == NODE_ABSENT || value.type == NODE_STRING) &&
           word_parse_hex_id(trace_value(value).string, words, count);
}

// A double holds today's microseconds exactly, so a tool that writes 25000.0 has lost nothing.
static bool read_microseconds(struct node value, int64_t *nanoseconds)
{
    if (value.type == NODE_STRING) {
        struct text digits = trace_value(value).string;
        return calendar_take_decimal(&digits, MICROSECOND, nanoseconds) && digits.size == 0 &&
               *nanoseconds < MOST_MICROSECONDS * MICROSECOND;
    }
    if ((value.type != NODE_INTEGER && value.type != NODE_REAL) ||
        value.real <= -(double)MOST_MICROSECONDS || value.real >= (double)MOST_MICROSECONDS) {
        return false;
    }
    *nanoseconds = (int64_t)value.real * MICROSECOND;
    return true;
}

bool trace_read_times(struct node object, const char *start_key, struct span *span)
{
    struct node start = node_member(&object, start_key);
    struct node duration = node_member(&object, "duration");
    if (start.type == NODE_ABSENT || duration.type == NODE_ABSENT) {
        return true;
    }
    // Jaeger prints a negative duration as an unsigned number.
    if (duration.type == NODE_REAL && duration.real >= 0x1p63 && duration.real <= 0x1p64) {
        duration.real = -1;
    }
    int64_t length = 0;
    if (!read_microseconds(start, &span->start) || !read_microseconds(duration, &length)) {
        return false;
    }
    span->end = span->start + length;
    // Seconds or milliseconds would put it in the first days of 1970.
    return span->start == 0 || span->start > 365 * DAY;
}

void trace_set_tag(struct trace_reader *reader, struct span_draft *draft, struct text key,
                   struct attribute_value value)
{
    if (text_equals(key, "url.path") || text_equals(key, "http.target") ||
        text_equals(key, "http.path") || text_equals(key, "http.url")) {
        reader->path = value.string;
        return;
    }
    // Jaeger's own clients call the host this.
    key = text_equals(key, "hostname") ? text_of("host.name") : key;
    span_builder_set_resource(&reader->builder, key, value);
    span_draft_set_attribute(draft, key, value);
}

void trace_add_span(struct trace_reader *reader, struct span_draft *draft)
{
    struct text method = draft->method.size > 0 ? draft->method : draft->old_method;
    struct text name = draft->name;
    text_take(&name, "HTTP ");
    bool is_bare = name.size == 0 || (name.size == method.size &&
                                      strncasecmp(name.start, method.start, name.size) == 0);
    if (draft->span.kind == SPAN_SERVER && draft->route.size == 0 && is_bare &&
        reader->path.size > 0) {
        draft->name = endpoint_name(&reader->endpoint, method, reader->path);
    }
    span_builder_add(&reader->builder, draft);
    reader->path = (struct text){0};
}
