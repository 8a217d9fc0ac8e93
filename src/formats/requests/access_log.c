// Access logs, as text or as JSON. A container's output has the proxy's own messages among the
// requests, so other lines are passed over, and counted.
#include <inttypes.h>

#include "formats/format.h"
#include "formats/json/stream.h"
#include "formats/requests/log_line.h"
#include "formats/requests/log_object.h"
#include "formats/requests/request_log.h"

struct reader {
    struct request_log log;
    struct log_objects objects;
    struct node_parser *parser;
    struct json_stream documents;
};

enum line_kind {
    LINE_OF_REQUEST,
    LINE_OF_OTHER,
    LINE_OF_BAD_JSON,
};

static enum line_kind parse_line(struct reader *reader, struct text line, struct entry *entry)
{
    text_take(&line, BYTE_ORDER_MARK);
    line = text_trim(line);
    if (!text_starts_with(line, "{")) {
        return log_line_parse(line, entry) ? LINE_OF_REQUEST : LINE_OF_OTHER;
    }
    struct node object;
    if (node_parse(reader->parser, line.start, line.size, &object) != NULL) {
        return LINE_OF_BAD_JSON;
    }
    return log_object_parse(&reader->objects, object, entry) ? LINE_OF_REQUEST : LINE_OF_OTHER;
}

static bool read_line(struct reader *reader, const struct line *line, struct error *error)
{
    if (text_trim(line->text).size == 0) {
        return true;
    }
    if (text_contains(text_trim(line->text), "\r")) {
        return error_set(error, "End each line with LF or CRLF: `tr '\\r' '\\n' < FILE`.",
                         "%s:%" PRIu64 ": a carriage return alone parts the lines",
                         reader->log.builder.file, line->number);
    }
    struct entry entry = {.line = line->number};
    enum line_kind kind = parse_line(reader, line->text, &entry);
    if (!line->terminated && reader->log.timing.timed > 0) {
        return (kind == LINE_OF_REQUEST && request_log_add(&reader->log, &entry, error)) ||
               request_log_refuse_cut(&reader->log, line->number, error);
    }
    if (kind == LINE_OF_BAD_JSON) {
        return error_set(error, "Mend or remove that line. In nginx, give log_format escape=json.",
                         "%s:%" PRIu64 ": the line isn't one JSON object in UTF-8",
                         reader->log.builder.file, line->number);
    }
    if (kind == LINE_OF_OTHER) {
        request_log_pass(&reader->log, line->number);
        return true;
    }
    return request_log_add(&reader->log, &entry, error);
}

static bool read_lines(struct reader *reader, struct input *input, struct error *error)
{
    struct line line;
    enum line_status status = input_read_line(input, &line, error);
    while (status == LINE_READ && read_line(reader, &line, error)) {
        status = input_read_line(input, &line, error);
    }
    return status == LINE_END;
}

// What `jq` makes of a log: objects over several lines, or one list of them.
static bool read_object(void *context, struct node object)
{
    struct reader *reader = context;
    struct entry entry = {.line = reader->documents.document_line};
    if (!log_object_parse(&reader->objects, object, &entry)) {
        request_log_pass(&reader->log, entry.line);
        return true;
    }
    return request_log_add(&reader->log, &entry, reader->documents.error);
}

static struct text take_line(struct text *text)
{
    struct text line = text_first(*text, text_find(*text, "\n"));
    line.size = text_find(line, "\r");
    *text = text_after(*text, MINIMUM(line.size + 1, text->size));
    return line;
}

static bool is_reformatted(struct text head)
{
    head = text_trim_start(head);
    if (text_take(&head, "[")) {
        return text_starts_with(text_trim_start(head), "{");
    }
    return text_equals(text_trim(take_line(&head)), "{");
}

static void reader_free(struct reader *reader)
{
    request_log_free(&reader->log);
    log_objects_free(&reader->objects);
    node_parser_free(reader->parser);
}

static bool access_log_read(struct profile *profile, struct input *input, struct error *error)
{
    struct reader reader = {
        .log = request_log_begin(profile, input_name(input)),
        .parser = node_parser_new(),
        .documents = {.input = input, .error = error},
    };
    struct text head;
    bool success = input_peek(input, FORMAT_HEAD_SIZE, &head, error) &&
                   (is_reformatted(head) ? json_stream_each(&reader.documents, read_object, &reader)
                                         : read_lines(&reader, input, error)) &&
                   request_log_finish(&reader.log, error);
    if (success && reader.objects.assumed_envoy) {
        notes_add(&profile->warnings,
                  "%s: it was taken for Envoy's log, with 'duration' in milliseconds. If it isn't, "
                  "put the unit in the key, such as duration_us.",
                  input_name(input));
    }
    reader_free(&reader);
    return success;
}

// The head may end within a list, so its first object is tried at each brace that could close it.
static bool starts_with_request(struct reader *reader, struct text head)
{
    struct text object = text_after(head, text_find(head, "{"));
    struct text rest = object;
    for (int tries = 0; tries < 20 && text_take_through(&rest, "}"); tries++) {
        struct entry entry = {0};
        enum line_kind kind =
            parse_line(reader, text_first(object, object.size - rest.size), &entry);
        if (kind != LINE_OF_BAD_JSON) {
            return kind == LINE_OF_REQUEST;
        }
    }
    return false;
}

static bool access_log_detect(struct text head)
{
    struct reader reader = {.parser = node_parser_new()};
    bool found = is_reformatted(head) && starts_with_request(&reader, head);
    while (!found && head.size > 0) {
        struct entry entry = {0};
        struct text line = take_line(&head);
        found = text_contains(line, "\"") && parse_line(&reader, line, &entry) == LINE_OF_REQUEST;
    }
    reader_free(&reader);
    return found;
}

const struct format access_log_format = {
    .name = "access-log",
    .description = "an access log's requests",
    .detect = access_log_detect,
    .read_spans = access_log_read,
};
