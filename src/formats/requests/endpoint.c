#include "formats/requests/endpoint.h"

#include <ctype.h>

#define PLACEHOLDER ":id"
#define SHORTEST_HEX_ID 8
#define SHORTEST_TOKEN 20 // a ULID has 26 characters, and a nanoid 21

// A number, a UUID, long hex, or a long token in which letters and digits keep changing places.
static bool is_id(struct text segment)
{
    size_t digits = 0;
    size_t hex = 0;
    size_t dashes = 0;
    size_t changes = 0;
    for (size_t index = 0; index < segment.size; index++) {
        char character = segment.start[index];
        if (!isalnum((unsigned char)character) && character != '-' && character != '_') {
            return false;
        }
        digits += character_is_digit(character);
        hex += character_hex_value(character) >= 0;
        dashes += character == '-';
        changes += index > 0 && character_is_digit(character) &&
                   isalpha((unsigned char)segment.start[index - 1]);
    }
    return (digits > 0 && digits + dashes == segment.size) ||
           (hex + dashes == segment.size &&
            hex >= (digits > 0 ? SHORTEST_HEX_ID : SHORTEST_TOKEN)) ||
           (segment.size >= SHORTEST_TOKEN && changes >= 3);
}

static void append_path(byte_list *buffer, struct text path)
{
    path.size = text_find(path, "?");
    path.size = text_find(path, "#");
    path.size = text_find(path, ";");
    if (path.size == 0) {
        bytes_append_text(buffer, text_of("/"));
    }
    while (text_take(&path, "/")) {
        struct text segment = text_first(path, text_find(path, "/"));
        // "123.json" keeps its ending.
        struct text stem = text_first(segment, text_find(segment, "."));
        bytes_append_text(buffer, text_of("/"));
        bytes_append_text(buffer, is_id(stem) ? text_of(PLACEHOLDER) : stem);
        bytes_append_text(buffer, text_after(segment, stem.size));
        path = text_after(path, segment.size);
    }
}

// Leaves the path of a path or a URL.
static bool take_origin(struct text *target)
{
    if (text_take(target, "http://") || text_take(target, "https://")) {
        *target = text_after(*target, MINIMUM(text_find(*target, "/"), text_find(*target, "?")));
        return true;
    }
    return text_starts_with(*target, "/");
}

bool endpoint_is_request_line(struct text text)
{
    size_t size = 0;
    while (size < text.size && text.start[size] >= 'A' && text.start[size] <= 'Z') {
        size++;
    }
    text = text_after(text, size);
    return size >= 3 && text_take(&text, " ") &&
           (text_starts_with(text, "*") || take_origin(&text));
}

struct text endpoint_name(byte_list *buffer, struct text method, struct text target)
{
    if (endpoint_is_request_line(target)) {
        method = text_take_word(&target);
        target.size = text_find(target, " HTTP/");
    }
    buffer->count = 0;
    if (!take_origin(&target) && !text_equals(target, "*")) {
        bytes_append_text(buffer, target);
        return bytes_text(*buffer);
    }
    bytes_append_text(buffer, method);
    for (size_t index = 0; index < buffer->count; index++) {
        buffer->items[index] = (char)toupper((unsigned char)buffer->items[index]);
    }
    bytes_append_text(buffer, text_of(method.size > 0 ? " " : ""));
    if (text_equals(target, "*")) {
        bytes_append_text(buffer, target);
    } else {
        append_path(buffer, target);
    }
    return bytes_text(*buffer);
}
