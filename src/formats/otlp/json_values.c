#include "formats/otlp/json_values.h"

#include "base/base64.h"
#include "formats/words.h"

struct text otlp_json_text(struct node string)
{
    return string.type == NODE_STRING ? (struct text){string.string, string.size} : text_of("");
}

bool otlp_json_integer(struct node value, int64_t *integer)
{
    if (value.type == NODE_ABSENT || value.type == NODE_INTEGER) {
        *integer = value.integer;
        return true;
    }
    struct text digits = otlp_json_text(value);
    bool is_negative = text_take(&digits, "-");
    uint64_t number = 0;
    if (!text_take_number(&digits, INT64_MAX, &number) || digits.size > 0) {
        return false;
    }
    *integer = is_negative ? -(int64_t)number : (int64_t)number;
    return true;
}

// 0 to 63 in the standard or the URL alphabet, or -1.
bool otlp_json_id(struct node value, uint64_t *words, size_t count)
{
    struct text text = otlp_json_text(value);
    if (text.size == 0) {
        return value.type == NODE_ABSENT || value.type == NODE_STRING;
    }
    size_t bits = count * 64;
    // Older tracers have trace ids of 64 bits.
    if (text.size == bits / 4 || text.size == 16) {
        return word_parse_hex_id(text, words, count);
    }
    while (text_ends_with(text, "=")) {
        text.size--;
    }
    if (text.size != (bits + 5) / 6) {
        return false;
    }
    for (size_t bit = 0; bit < bits; bit++) {
        int digit = base64_value(text.start[bit / 6]);
        if (digit < 0) {
            return false;
        }
        words[bit / 64] = words[bit / 64] << 1 | ((uint64_t)digit >> (5 - bit % 6) & 1);
    }
    return true;
}
