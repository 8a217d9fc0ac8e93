#include "report/text/utf8.h"

#include <stdbool.h>

#include "base/memory.h"

uint32_t utf8_next(const char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)*text;
    *text += 1;
    if (bytes[0] < 0x80) {
        return bytes[0];
    }
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) {
        return UTF8_INVALID;
    }
    size_t following = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t character = bytes[0] & (0x3fU >> following);
    for (size_t index = 1; index <= following; index++) {
        if ((bytes[index] & 0xc0) != 0x80) {
            return UTF8_INVALID;
        }
        character = character << 6 | (bytes[index] & 0x3f);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < least[following] || character > 0x10ffff || surrogate) {
        return UTF8_INVALID;
    }
    *text += following;
    return character;
}

// wcwidth() needs a UTF-8 locale, which servers often lack. These blocks cover East Asian scripts
// and emoji; a miss only makes a column ragged.
static size_t character_columns(uint32_t character)
{
    static const uint32_t wide[][2] = {{0x1100, 0x115f},  {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},
                                       {0xf900, 0xfaff},  {0xff00, 0xff60}, {0x1f300, 0x1faff},
                                       {0x20000, 0x3fffd}};
    for (size_t index = 0; index < COUNT_OF(wide); index++) {
        if (character >= wide[index][0] && character <= wide[index][1]) {
            return 2;
        }
    }
    return 1;
}

size_t utf8_columns(const char *text, size_t size)
{
    size_t columns = 0;
    for (const char *end = text + size; text < end;) {
        columns += character_columns(utf8_next(&text));
    }
    return columns;
}

size_t utf8_fit(const char *text, size_t columns)
{
    const char *end = text;
    while (*end != '\0') {
        const char *next = end;
        size_t width = character_columns(utf8_next(&next));
        if (width > columns) {
            break;
        }
        columns -= width;
        end = next;
    }
    return end - text;
}
