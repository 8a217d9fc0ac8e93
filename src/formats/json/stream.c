#include "formats/json/stream.h"

#include <inttypes.h>
#include <jansson.h>

#include "formats/json/scan.h"

#define SIZE_LIMIT ((size_t)JSON_SIZE_LIMIT_MIB << 20)
#define SPLIT_REMEDY                                                                               \
    "Write it as JSON Lines, with a smaller document on each line, or export shorter times and "   \
    "give all the files."

struct reader {
    struct json_stream *stream;
    struct node_parser *parser;
    uint64_t lines_passed;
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
    while (input_peek(stream->input, strlen(BYTE_ORDER_MARK), bytes, stream->error)) {
        if (text_starts_with(*bytes, BYTE_ORDER_MARK)) {
            input_skip(stream->input, strlen(BYTE_ORDER_MARK));
        } else if (bytes->size > 0 && character_is_blank(bytes->start[0])) {
            reader->lines_passed += bytes->start[0] == '\n';
            input_skip(stream->input, 1);
        } else {
            return true;
        }
    }
    return false;
}

// Gives an absent node at the end.
static bool read_document(struct reader *reader, struct node *document)
{
    struct json_stream *stream = reader->stream;
    struct error *error = stream->error;
    const char *name = input_name(stream->input);
    struct text bytes;
    *document = (struct node){0};
    if (!skip_to_document(reader, &bytes)) {
        return false;
    }
    if (bytes.size == 0) {
        return true;
    }
    stream->document_line = reader->lines_passed + 1;
    if (bytes.start[0] != '{' && bytes.start[0] != '[') {
        return error_set(error, "Remove what isn't JSON from the file.",
                         "%s:%" PRIu64 ": expected the start of a JSON document", name,
                         stream->document_line);
    }

    struct json_scan scan = {0};
    while (!scan.ended && scan.size < bytes.size) {
        scan_more(&scan, bytes);
        if (!check_limits(stream, &scan, error) ||
            (!scan.ended && !input_peek(stream->input, scan.size + 1, &bytes, error))) {
            return false;
        }
    }

    size_t size = MINIMUM(scan.size, bytes.size);
    const char *reason = node_parse(reader->parser, bytes.start, size, document);
    if (reason == NULL) {
        input_skip(stream->input, scan.size);
        reader->lines_passed += scan.lines;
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
    uint64_t line = reader->lines_passed + MAXIMUM(fault.line, 1);
    // jansson stops short of the end when the file stops within a character of several bytes.
    if (!scan.ended && (size_t)fault.position + 4 > bytes.size) {
        return error_set(error, INPUT_CUT_REMEDY,
                         "%s:%" PRIu64 ":%d: the file is cut off in the middle of a JSON document",
                         name, line, fault.column);
    }
    return error_set(error, JSON_MEND_REMEDY, "%s:%" PRIu64 ":%d: the JSON is malformed: %s", name,
                     line, fault.column, fault.text);
}

bool json_stream_each(struct json_stream *stream, bool (*take)(void *context, struct node item),
                      void *context)
{
    struct reader reader = {.stream = stream, .parser = node_parser_new()};
    struct node document;
    bool success = read_document(&reader, &document);
    while (success && document.type != NODE_ABSENT) {
        stream->counted = 0;
        success = document.type == NODE_ARRAY || take(context, document);
        struct node_list items = node_items(&document);
        for (struct node item; success && node_list_take(&items, &item);) {
            success = take(context, item);
        }
        success = success && read_document(&reader, &document);
    }
    node_parser_free(reader.parser);
    return success;
}
