#include "report/text/escape.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/text/utf8.h"

// No byte grows by more than this.
#define MOST_GROWTH 4

static bool character_is_control(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0x00, 0x1f},     // C0
        {0x7f, 0x9f},     // DEL and C1
        {0x061c, 0x061c}, // Arabic letter mark
        {0x200e, 0x200f}, // direction marks
        {0x2028, 0x202e}, // line and paragraph separators, embeddings and overrides
        {0x2066, 0x2069}, // isolates
    };
    for (size_t index = 0; index < COUNT_OF(ranges); index++) {
        if (character >= ranges[index][0] && character <= ranges[index][1]) {
            return true;
        }
    }
    return false;
}

char *escape_controls(const char *text)
{
    char *escaped = NEW(char, (strlen(text) + 1) * MOST_GROWTH);
    char *end = escaped;
    while (*text != '\0') {
        const char *start = text;
        uint32_t character = utf8_next(&text);
        if (character != UTF8_INVALID && !character_is_control(character)) {
            end = mempcpy(end, start, text - start);
        } else if (text - start == 1) {
            end += sprintf(end, "\\x%02x", (unsigned char)*start);
        } else {
            end += sprintf(end, "\\u%04x", character);
        }
    }
    return escaped;
}

void escape_write_html(FILE *out, const char *text)
{
    char *visible = escape_controls(text);
    for (const char *byte = visible; *byte != '\0'; byte++) {
        if (strchr("&<>\"'", *byte) != NULL) {
            fprintf(out, "&#%d;", *byte);
        } else {
            fputc(*byte, out);
        }
    }
    free(visible);
}

char *escape_shortened(const char *text, size_t columns)
{
    char *visible = escape_controls(text);
    size_t total = utf8_columns(visible, strlen(visible));
    if (total <= columns) {
        return visible;
    }
    size_t kept = MAXIMUM(columns, 5) - 3;
    size_t head = utf8_fit(visible, (kept + 1) / 2);
    const char *tail = visible + utf8_fit(visible, total - kept / 2);
    if (utf8_columns(tail, strlen(tail)) > kept / 2) {
        utf8_next(&tail); // a wide character lay across the cut
    }
    char *shortened = memory_format("%.*s...%s", (int)head, visible, tail);
    free(visible);
    return shortened;
}

// A spreadsheet runs a cell that starts like a formula, quoted or not, unless a ' comes first.
void escape_write_csv(FILE *out, const char *text)
{
    char *visible = escape_controls(text);
    char first = visible[strspn(visible, " ")];
    fputs(first != '\0' && strchr("=+-@", first) != NULL ? "\"'" : "\"", out);
    for (const char *byte = visible; *byte != '\0'; byte++) {
        fprintf(out, "%s%c", *byte == '"' ? "\"" : "", *byte);
    }
    fputc('"', out);
    free(visible);
}
