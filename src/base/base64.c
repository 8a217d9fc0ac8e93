#include "base/base64.h"

int base64_value(char character)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found = memchr(alphabet, character, sizeof alphabet - 1);
    if (found != NULL) {
        return (int)(found - alphabet);
    }
    return character == '-' ? 62 : character == '_' ? 63 : -1;
}

bool base64_decode(struct text text, byte_list *bytes)
{
    while (text_ends_with(text, "=")) {
        text.size--;
    }
    uint32_t bits = 0;
    size_t bit_count = 0;
    for (size_t index = 0; index < text.size; index++) {
        int value = base64_value(text.start[index]);
        if (value < 0) {
            return false;
        }
        bits = bits << 6 | (uint32_t)value;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            ARRAY_PUSH(*bytes, (char)(bits >> bit_count));
        }
    }
    return text.size % 4 != 1;
}
