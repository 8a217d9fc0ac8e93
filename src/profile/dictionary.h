// The strings, frames and stacks that timelines and spans refer to by id.
#pragma once

#include "base/intern.h"
#include "base/text.h"

// A place in a function. What isn't known is 0.
struct frame {
    uint32_t function; // string ids
    uint32_t file;
    uint32_t module; // the binary or library
    uint32_t line;
    uint32_t inlined; // 1 if it was inlined into the next frame towards the root
};

// Id 0 is the empty string, and the empty stack.
struct dictionary {
    struct intern_table strings; // valid UTF-8 without NUL; control characters are left in
    struct intern_table frames;
    struct intern_table stacks; // arrays of frame ids, leaf first
};

void dictionary_init(struct dictionary *dictionary);
void dictionary_free(struct dictionary *dictionary);

// Takes any bytes: those that are NUL or not UTF-8 become U+FFFD.
uint32_t dictionary_add_string(struct dictionary *dictionary, const char *bytes, size_t size);
uint32_t dictionary_add_text(struct dictionary *dictionary, const char *text);
uint32_t dictionary_add_frame(struct dictionary *dictionary, const struct frame *frame);
uint32_t dictionary_add_stack(struct dictionary *dictionary, const uint32_t *frames, size_t depth);

static inline uint32_t dictionary_add_view(struct dictionary *dictionary, struct text text)
{
    return dictionary_add_string(dictionary, text.start, text.size);
}

// These live as long as the dictionary.
const struct frame *dictionary_frame(const struct dictionary *dictionary, uint32_t id);
const char *dictionary_function(const struct dictionary *dictionary, uint32_t frame);
const char *dictionary_string(const struct dictionary *dictionary, uint32_t id);
const uint32_t *dictionary_stack(const struct dictionary *dictionary, uint32_t id, size_t *depth);
