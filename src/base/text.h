// A view of bytes that someone else owns, with no NUL at its end, and the steps of scanning one.
// Each `text_take` function moves past what it takes, and leaves the text alone when it fails.
// All zeroes is an empty text too. They are inline because readers call them several times a line.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct text {
    const char *start;
    size_t size;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline struct text text_first(struct text text, size_t count)
{
    return (struct text){text.start, count};
}

static inline struct text text_after(struct text text, size_t count)
{
    return count == 0 ? text : (struct text){text.start + count, text.size - count};
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
    size_t size = strlen(prefix);
    return size == 0 || (text.size >= size && memcmp(text.start, prefix, size) == 0);
}

static inline bool text_ends_with(struct text text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && text_starts_with(text_after(text, text.size - size), suffix);
}

static inline bool text_equals(struct text text, const char *string)
{
    return text.size == strlen(string) && text_starts_with(text, string);
}

static inline bool text_same(struct text one, struct text other)
{
    return one.size == other.size &&
           (one.size == 0 || memcmp(one.start, other.start, one.size) == 0);
}

// The offset of the first `needle`, or the text's size when there is none.
static inline size_t text_find(struct text text, const char *needle)
{
    if (text.size == 0) {
        return 0;
    }
    const char *found = needle[1] == '\0' ? memchr(text.start, needle[0], text.size)
                                          : memmem(text.start, text.size, needle, strlen(needle));
    return found == NULL ? text.size : (size_t)(found - text.start);
}

// The offset of the last `needle`, or the text's size when there is none.
static inline size_t text_find_last(struct text text, const char *needle)
{
    for (size_t offset = text.size; offset-- > 0;) {
        if (text.start[offset] == needle[0] && text_starts_with(text_after(text, offset), needle)) {
            return offset;
        }
    }
    return text.size;
}

static inline bool text_contains(struct text text, const char *needle)
{
    return text_find(text, needle) < text.size;
}

static inline bool character_is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

static inline bool character_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

// 0 to 15, or -1 for what isn't a hexadecimal digit.
static inline int character_hex_value(char character)
{
    if (character_is_digit(character)) {
        return character - '0';
    }
    int lower = character | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static inline struct text text_trim_start(struct text text)
{
    while (text.size > 0 && character_is_blank(text.start[0])) {
        text = text_after(text, 1);
    }
    return text;
}

static inline struct text text_trim_end(struct text text)
{
    while (text.size > 0 && character_is_blank(text.start[text.size - 1])) {
        text.size--;
    }
    return text;
}

static inline struct text text_trim(struct text text)
{
    return text_trim_end(text_trim_start(text));
}

static inline bool text_take(struct text *text, const char *prefix)
{
    if (!text_starts_with(*text, prefix)) {
        return false;
    }
    *text = text_after(*text, strlen(prefix));
    return true;
}

// Takes everything up to and including the first `needle`.
static inline bool text_take_through(struct text *text, const char *needle)
{
    size_t offset = text_find(*text, needle);
    if (offset == text->size) {
        return false;
    }
    *text = text_after(*text, offset + strlen(needle));
    return true;
}

// Takes what comes before the next `separator`, and that too. Without one, it takes the rest.
static inline struct text text_take_part(struct text *text, const char *separator)
{
    struct text part = text_first(*text, text_find(*text, separator));
    *text = text_after(*text, part.size);
    text_take(text, separator);
    return part;
}

// Takes what comes before the next space, and the blanks after it.
static inline struct text text_take_word(struct text *text)
{
    struct text word = text_first(*text, text_find(*text, " "));
    *text = text_trim_start(text_after(*text, word.size));
    return word;
}

// Takes decimal digits. Fails if there are none, or if they come to more than `limit`.
static inline bool text_take_number(struct text *text, uint64_t limit, uint64_t *number)
{
    uint64_t value = 0;
    size_t count = 0;
    for (; count < text->size && character_is_digit(text->start[count]); count++) {
        uint64_t digit = text->start[count] - '0';
        // Any 19 digits fit.
        if (count >= 19 && value > (UINT64_MAX - digit) / 10) {
            return false;
        }
        value = value * 10 + digit;
    }
    if (count == 0 || value > limit) {
        return false;
    }
    *text = text_after(*text, count);
    *number = value;
    return true;
}
