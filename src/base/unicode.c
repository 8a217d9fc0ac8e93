#include "base/unicode.h"

// mbrlen() would depend on the locale. The ranges are those of RFC 3629.
size_t unicode_character_length(struct text text)
{
    const uint8_t *bytes = (const uint8_t *)text.start;
    uint8_t lead = bytes[0];
    if (lead < 0x80) {
        return lead != 0;
    }
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || length > text.size) {
        return 0;
    }
    uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    bool valid = bytes[1] >= lowest && bytes[1] <= highest;
    for (size_t index = 2; index < length; index++) {
        valid = valid && (bytes[index] & 0xc0) == 0x80;
    }
    return valid ? length : 0;
}

bool unicode_is_valid(struct text text)
{
    size_t length = 1;
    while (text.size > 0 && length > 0) {
        length = unicode_character_length(text);
        text = text_after(text, length);
    }
    return text.size == 0;
}

char *unicode_repair(struct text text)
{
    byte_list valid = {0};
    while (text.size > 0) {
        size_t length = unicode_character_length(text);
        bytes_append_text(&valid, length > 0 ? text_first(text, length) : text_of("\ufffd"));
        text = text_after(text, MAXIMUM(length, 1));
    }
    ARRAY_PUSH(valid, '\0');
    return valid.items;
}

void unicode_append(byte_list *bytes, uint32_t character)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    ARRAY_PUSH(*bytes, (char)(leads[more] | character >> (6 * more)));
    while (more-- > 0) {
        ARRAY_PUSH(*bytes, (char)(0x80 | (character >> (6 * more) & 0x3f)));
    }
}
