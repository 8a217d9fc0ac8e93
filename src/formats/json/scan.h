// Finds where a JSON value ends without parsing it, so that limits hold before it takes memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define JSON_MEND_REMEDY "Mend that place, or export the file again. It must be JSON in UTF-8."

struct json_scan {
    size_t size;
    size_t lines;
    size_t values;
    int depth;
    bool in_string;
    bool ended; // where the caller says, or at a fault that the parser will describe
};

// Follows strings, lines and opening brackets. False for any other character, which is the caller's
// to follow. The caller counts the character itself in `size`.
static inline bool json_scan_follow(struct json_scan *scan, char character, int nesting_limit)
{
    if (character == '"') {
        scan->in_string = !scan->in_string;
    } else if (character == '\n') {
        scan->lines++;
        scan->ended = scan->in_string;
    } else if (scan->in_string) {
        scan->size += character == '\\';
    } else if (character == '{' || character == '[') {
        scan->values++;
        scan->ended = ++scan->depth > nesting_limit;
    } else {
        return false;
    }
    return true;
}
