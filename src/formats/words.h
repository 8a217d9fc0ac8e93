// Parts of words that several text formats have.
#pragma once

#include "base/text.h"

// Takes the decimal digits at the start, which may be none.
static inline struct text word_take_digits(struct text *text)
{
    size_t count = 0;
    while (count < text->size && character_is_digit(text->start[count])) {
        count++;
    }
    struct text digits = text_first(*text, count);
    *text = text_after(*text, count);
    return digits;
}

// "parse" for "parse+0x1a".
static inline struct text word_without_offset(struct text symbol)
{
    struct text rest = symbol;
    while (rest.size > 0 && character_hex_value(rest.start[rest.size - 1]) >= 0) {
        rest.size--;
    }
    return rest.size < symbol.size && text_ends_with(rest, "+0x") ? text_first(rest, rest.size - 3)
                                                                  : symbol;
}

// An id of one or two 64-bit words, high first, with or without its leading zeroes. The words stay
// as they are unless the text is one.
static inline bool word_parse_hex_id(struct text digits, uint64_t *words, size_t count)
{
    const size_t word_digits = 16;
    uint64_t read[2] = {0};
    if (digits.size > count * word_digits) {
        return false;
    }
    for (size_t index = 0; index < digits.size; index++) {
        int digit = character_hex_value(digits.start[index]);
        if (digit < 0) {
            return false;
        }
        uint64_t *word = &read[count - 1 - (digits.size - 1 - index) / word_digits];
        *word = *word << 4 | (uint64_t)digit;
    }
    memcpy(words, read, count * sizeof *words);
    return true;
}
