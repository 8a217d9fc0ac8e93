#include "formats/json/stream.h"

#include <inttypes.h>
#include <jansson.h>

#include "formats/json/scan.h"
#include "formats/json/walk.h"

#define SIZE_LIMIT ((size_t)JSON_SIZE_LIMIT_MIB << 20)
// How far into a document the key of an envelope's list is looked for.
#define HEAD_SIZE 128
#define SPLIT_REMEDY                                                                               \
    "Write it as JSON Lines, with a smaller document on each line, or export shorter times and "   \
    "give all the files."

struct reader {
    struct json_stream *stream;
    bool (*take)(void *context, struct node item);
    void *context;
    struct json_walk walk; // its parser and its count of lines serve whole documents too
};

static void scan_more(struct json_scan *state, struct text bytes)
{
    struct json_scan scan = *state;
    while (scan.size < bytes.size && !scan.ended) {
        char character = bytes.start[scan.size++];
        if (json_scan_follow(&scan, character, JSON_NESTING_LIMIT)) {
            continue;
        }
        if (character == '}' || character == ']') {
            scan.ended = --scan.depth == 0;
        } else {
            scan.values += character == ',';
        }
    }
    *state = scan;
}

static bool check_limits(const struct json_stream *stream, const struct json_scan *scan,
                         struct error *error)
{
    const char *name = input_name(stream->input);
    if (scan->depth > JSON_NESTING_LIMIT) {
        return error_set(error, "Check that this is the right file, and that no line of it is cut.",
                         "%s:%" PRIu64 ": the JSON nests deeper than the limit of %d levels", name,
                         stream->document_line + scan->lines, JSON_NESTING_LIMIT);
    }
    if (scan->size > SIZE_LIMIT) {
        return error_set(error, SPLIT_REMEDY,
                         "%s:%" PRIu64 ": the JSON document is larger than the limit of %d MiB",
                         name, stream->document_line, JSON_SIZE_LIMIT_MIB);
    }
    if (scan->values > JSON_VALUE_LIMIT) {
        return error_set(error, SPLIT_REMEDY,
                         "%s:%" PRIu64 ": the JSON document has more than the limit of %d values",
                         name, stream->document_line, JSON_VALUE_LIMIT);
    }
    return true;
}

// Passes the blanks between documents, and the byte-order marks of files that were joined.
static bool skip_to_document(struct reader *reader, struct text *bytes)
{
    const struct json_stream *stream = reader->stream;
    while (input_peek(stream->input, HEAD_SIZE, bytes, stream->error)) {
        if (text_starts_with(*bytes, BYTE_ORDER_MARK)) {
            input_skip(stream->input, strlen(BYTE_ORDER_MARK));
        } else if (bytes->size > 0 && character_is_blank(bytes->start[0])) {
            reader->walk.lines_passed += bytes->start[0] == '\n';
            input_skip(stream->input, 1);
        } else {
            return true;
        }
    }
    return false;
}

static bool parse_document(struct reader *reader, struct text bytes, struct node *document)
{
    struct json_stream *stream = reader->stream;
    struct error *error = stream->error;
    const char *name = input_name(stream->input);
    struct json_scan scan = {0};
    while (!scan.ended && scan.size < bytes.size) {
        scan_more(&scan, bytes);
        if (!check_limits(stream, &scan, error) ||
            (!scan.ended && !input_peek(stream->input, scan.size + 1, &bytes, error))) {
            return false;
        }
    }

    size_t size = MINIMUM(scan.size, bytes.size);
    const char *reason = node_parse(reader->walk.parser, bytes.start, size, document);
    if (reason == NULL) {
        input_skip(stream->input, scan.size);
        reader->walk.lines_passed += scan.lines;
        return true;
    }

    // Only jansson says where a fault is.
    json_error_t fault;
    json_t *tree = json_loadb(bytes.start, size, JSON_ALLOW_NUL, &fault);
    if (tree != NULL) {
        json_decref(tree);
        return error_set(error, JSON_MEND_REMEDY, "%s:%" PRIu64 ": %s", name, stream->document_line,
                         reason);
    }
    uint64_t line = reader->walk.lines_passed + MAXIMUM(fault.line, 1);
    // jansson stops short of the end when the file stops within a character of several bytes.
    if (!scan.ended && (size_t)fault.position + 4 > bytes.size) {
        return error_set(error, INPUT_CUT_REMEDY,
                         "%s:%" PRIu64 ":%d: the file is cut off in the middle of a JSON document",
                         name, line, fault.column);
    }
    return error_set(error, JSON_MEND_REMEDY, "%s:%" PRIu64 ":%d: the JSON is malformed: %s", name,
                     line, fault.column, fault.text);
}

static bool use_item(void *context, const struct node *item)
{
    const struct reader *reader = context;
    return reader->take(reader->context, *item);
}

static bool use_enveloped_item(void *context, const struct node *item)
{
    const struct reader *reader = context;
    return reader->stream->envelope->take_item(reader->context, *item);
}

static bool take_envelope_member(void *context, const char *key)
{
    struct reader *reader = context;
    const struct json_envelope *envelope = reader->stream->envelope;
    if (strcmp(key, envelope->list_key) == 0) {
        return json_walk_items(&reader->walk, use_enveloped_item);
    }
    struct node value;
    if (!json_walk_value(&reader->walk, &value)) {
        return false;
    }
    envelope->take_other_member(reader->context, key, value);
    return true;
}

static bool starts_envelope(const struct json_envelope *envelope, struct text bytes)
{
    struct text head = text_first(bytes, MINIMUM(bytes.size, HEAD_SIZE));
    return envelope != NULL && text_contains(head, envelope->list_key) &&
           text_starts_with(json_peek_member(head, envelope->list_key), "[");
}

static bool read_document(struct reader *reader, struct text bytes)
{
    struct json_stream *stream = reader->stream;
    stream->document_line = reader->walk.lines_passed + 1;
    stream->counted = 0;
    if (bytes.start[0] == '[') {
        return json_walk_items(&reader->walk, use_item);
    }
    if (bytes.start[0] != '{') {
        return error_set(stream->error, "Remove what isn't JSON from the file.",
                         "%s:%" PRIu64 ": expected the start of a JSON document",
                         input_name(stream->input), stream->document_line);
    }
    if (starts_envelope(stream->envelope, bytes)) {
        return json_walk_object(&reader->walk, take_envelope_member);
    }
    struct node document = {0};
    return parse_document(reader, bytes, &document) && use_item(reader, &document);
}

bool json_stream_each(struct json_stream *stream, bool (*take)(void *context, struct node item),
                      void *context)
{
    struct reader reader = {.stream = stream, .take = take, .context = context};
    reader.walk = (struct json_walk){
        .input = stream->input,
        .error = stream->error,
        .context = &reader,
        .size_remedy = SPLIT_REMEDY,
        .parser = node_parser_new(),
    };
    struct text bytes;
    bool success = skip_to_document(&reader, &bytes);
    while (success && bytes.size > 0) {
        success = read_document(&reader, bytes) && skip_to_document(&reader, &bytes);
    }
    json_walk_free(&reader.walk);
    return success;
}
