#include "formats/json/walk.h"

#include <inttypes.h>
#include <jansson.h>

#include "formats/json/scan.h"

#define PIECE_LIMIT ((size_t)JSON_PIECE_LIMIT_MIB << 20)
// Items are parsed in runs of about this size, which stay in the CPU's cache.
#define RUN_SIZE ((size_t)32 * 1024)
#define KEY_SIZE 64

static void scan_between(struct json_scan *scan, char character, size_t wanted)
{
    if (character == '}' || character == ']') {
        scan->ended = scan->depth-- == 0;
    } else if (scan->depth == 0) {
        scan->ended = character == ':' || (character == ',' && scan->size >= wanted);
    } else {
        scan->values += character == ',';
    }
}

// Stops before a colon or a closing bracket that isn't the piece's own, before such a comma once
// it has `wanted` bytes, or at a fault that the parser will describe.
static void scan_more(struct json_scan *state, struct text bytes, size_t wanted)
{
    struct json_scan scan = *state;
    while (scan.size < bytes.size && !scan.ended) {
        char character = bytes.start[scan.size];
        if (!json_scan_follow(&scan, character, JSON_PIECE_NESTING_LIMIT)) {
            scan_between(&scan, character, wanted);
        }
        scan.size += !scan.ended;
    }
    *state = scan;
}

// The place is given from where the input stands.
static bool refuse_at(const struct json_walk *walk, size_t lines, size_t bytes, const char *remedy,
                      const char *cause)
{
    return error_set(walk->error, remedy, "%s:%" PRIu64 ": byte %" PRIu64 ": %s",
                     input_name(walk->input), walk->lines_passed + lines + 1,
                     input_offset(walk->input) + bytes, cause);
}

static bool refuse_cut(const struct json_walk *walk, size_t lines, size_t bytes)
{
    return refuse_at(walk, lines, bytes, INPUT_CUT_REMEDY,
                     "the file is cut off in the middle of a JSON document");
}

static bool refuse_malformed(const struct json_walk *walk, size_t lines, size_t bytes,
                             const char *reason)
{
    char cause[256];
    snprintf(cause, sizeof cause, "the JSON is malformed: %s", reason);
    return refuse_at(walk, lines, bytes, JSON_MEND_REMEDY, cause);
}

// Only jansson says where a fault is.
static bool refuse_piece(const struct json_walk *walk, const char *reason)
{
    json_error_t fault;
    json_t *tree = json_loadb(walk->piece.items, walk->piece.count, JSON_ALLOW_NUL, &fault);
    if (tree != NULL) {
        json_decref(tree);
        return refuse_malformed(walk, 0, 0, reason);
    }
    return refuse_malformed(walk, MAXIMUM(fault.line, 1) - 1, MAXIMUM(fault.position, 2) - 2,
                            fault.text);
}

// Passes blanks, and shows what follows them.
static bool skip_blanks(struct json_walk *walk, struct text *bytes)
{
    do {
        if (!input_peek(walk->input, 1, bytes, walk->error)) {
            return false;
        }
        size_t count = 0;
        for (; count < bytes->size && character_is_blank(bytes->start[count]); count++) {
            walk->lines_passed += bytes->start[count] == '\n';
        }
        input_skip(walk->input, count);
        if (count == 0) {
            return true;
        }
    } while (true);
}

static bool peek_mark(struct json_walk *walk, char *mark)
{
    struct text bytes;
    if (!skip_blanks(walk, &bytes)) {
        return false;
    }
    if (bytes.size == 0) {
        return refuse_cut(walk, 0, 0);
    }
    *mark = bytes.start[0];
    return true;
}

static bool take_mark(struct json_walk *walk, char wanted)
{
    char mark = 0;
    if (!peek_mark(walk, &mark)) {
        return false;
    }
    if (mark != wanted) {
        char reason[] = "expected '?'";
        *strchr(reason, '?') = wanted;
        return refuse_malformed(walk, 0, 0, reason);
    }
    input_skip(walk->input, 1);
    return true;
}

static bool scan_piece(struct json_walk *walk, size_t wanted, struct json_scan *scan,
                       struct text *bytes)
{
    while (!scan->ended && scan->size <= PIECE_LIMIT) {
        if (!input_peek(walk->input, scan->size + 1, bytes, walk->error)) {
            return false;
        }
        if (bytes->size <= scan->size) {
            return refuse_cut(walk, scan->lines, bytes->size);
        }
        scan_more(scan, *bytes, wanted);
    }
    if (scan->size <= PIECE_LIMIT && scan->values <= JSON_PIECE_VALUE_LIMIT &&
        scan->depth <= JSON_PIECE_NESTING_LIMIT) {
        return true;
    }
    char cause[128];
    snprintf(cause, sizeof cause,
             "one JSON value is past the limit of %d MiB, %d parts or %d levels",
             JSON_PIECE_LIMIT_MIB, JSON_PIECE_VALUE_LIMIT, JSON_PIECE_NESTING_LIMIT);
    const char *remedy = walk->size_remedy != NULL && scan->depth <= JSON_PIECE_NESTING_LIMIT
                             ? walk->size_remedy
                             : "Check that this is the right file, and that it is whole.";
    return refuse_at(walk, 0, 0, remedy, cause);
}

// Takes one value, or as many with commas between them as come to `wanted` bytes.
static bool take_piece(struct json_walk *walk, size_t wanted, struct node_list *values)
{
    struct json_scan scan = {0};
    struct text bytes;
    if (!skip_blanks(walk, &bytes) || !scan_piece(walk, wanted, &scan, &bytes)) {
        return false;
    }
    walk->piece.count = 0;
    ARRAY_PUSH(walk->piece, '[');
    bytes_append(&walk->piece, bytes.start, scan.size);
    ARRAY_PUSH(walk->piece, ']');
    if (walk->parser == NULL) {
        walk->parser = node_parser_new();
    }
    struct node array;
    const char *reason = node_parse(walk->parser, walk->piece.items, walk->piece.count, &array);
    if (reason != NULL) {
        return refuse_piece(walk, reason);
    }
    if (array.size == 0) {
        return refuse_malformed(walk, 0, 0, "expected a value");
    }
    *values = node_items(&array);
    input_skip(walk->input, scan.size);
    walk->lines_passed += scan.lines;
    return true;
}

bool json_walk_value(struct json_walk *walk, struct node *value)
{
    struct node_list values = {0};
    return take_piece(walk, 0, &values) && node_list_take(&values, value);
}

// Takes the closing bracket, or else the comma that all but the first member or item have.
static bool take_separator(struct json_walk *walk, char closing, bool is_first, bool *closed)
{
    char mark = 0;
    if (!peek_mark(walk, &mark)) {
        return false;
    }
    *closed = mark == closing;
    return *closed ? take_mark(walk, closing) : is_first || take_mark(walk, ',');
}

static bool take_key(struct json_walk *walk, char key[KEY_SIZE])
{
    struct node name = {0};
    if (!json_walk_value(walk, &name)) {
        return false;
    }
    if (name.type != NODE_STRING) {
        return refuse_malformed(walk, 0, 0, "expected a key");
    }
    snprintf(key, KEY_SIZE, "%s", name.string);
    return take_mark(walk, ':');
}

bool json_walk_object(struct json_walk *walk, bool (*take_member)(void *context, const char *key))
{
    bool closed = false;
    bool success = take_mark(walk, '{') && take_separator(walk, '}', true, &closed);
    while (success && !closed) {
        char key[KEY_SIZE];
        success = take_key(walk, key) && take_member(walk->context, key) &&
                  take_separator(walk, '}', false, &closed);
    }
    return success;
}

static bool open_array(struct json_walk *walk, bool *closed)
{
    char mark = 0;
    struct node null;
    if (!peek_mark(walk, &mark)) {
        return false;
    }
    *closed = mark == 'n';
    return *closed ? json_walk_value(walk, &null)
                   : take_mark(walk, '[') && take_separator(walk, ']', true, closed);
}

bool json_walk_array(struct json_walk *walk, bool (*take_item)(void *context))
{
    bool closed = false;
    bool success = open_array(walk, &closed);
    while (success && !closed) {
        success = take_item(walk->context) && take_separator(walk, ']', false, &closed);
    }
    return success;
}

bool json_walk_items(struct json_walk *walk, bool (*use_item)(void *context, const struct node *))
{
    bool closed = false;
    bool success = open_array(walk, &closed);
    while (success && !closed) {
        struct node_list items = {0};
        struct node item;
        success = take_piece(walk, RUN_SIZE, &items);
        while (success && use_item != NULL && node_list_take(&items, &item)) {
            success = use_item(walk->context, &item);
        }
        success = success && take_separator(walk, ']', false, &closed);
    }
    return success;
}

bool json_walk_skip(struct json_walk *walk)
{
    char mark = 0;
    struct node value;
    return peek_mark(walk, &mark) &&
           (mark == '[' ? json_walk_items(walk, NULL) : json_walk_value(walk, &value));
}

bool json_walk_end(struct json_walk *walk)
{
    struct text bytes;
    return skip_blanks(walk, &bytes) &&
           (bytes.size == 0 ||
            refuse_at(walk, 0, 0, "Remove it, or give each profile as a file of its own.",
                      "something follows the end of the JSON document"));
}

void json_walk_free(struct json_walk *walk)
{
    node_parser_free(walk->parser);
    ARRAY_FREE(walk->piece);
}

static struct text peek_piece(struct text *head)
{
    struct json_scan scan = {0};
    scan_more(&scan, *head, 0);
    struct text piece = text_first(*head, MINIMUM(scan.size, head->size));
    *head = text_after(*head, piece.size);
    return text_trim(piece);
}

struct text json_peek_member(struct text head, const char *key)
{
    head = text_trim_start(head);
    for (const char *mark = "{"; text_take(&head, mark); mark = ",") {
        struct text name = peek_piece(&head);
        if (!text_take(&head, ":")) {
            break;
        }
        struct text value = peek_piece(&head);
        if (text_take(&name, "\"") && text_take(&name, key) && text_equals(name, "\"")) {
            return value;
        }
    }
    return text_first(head, 0);
}

bool json_has_key(struct text head, const char *quoted_key)
{
    head = text_trim_start(head);
    if (!text_starts_with(head, "{") && !text_starts_with(head, "[")) {
        return false;
    }
    while (text_take_through(&head, quoted_key)) {
        if (text_starts_with(text_trim_start(head), ":")) {
            return true;
        }
    }
    return false;
}
