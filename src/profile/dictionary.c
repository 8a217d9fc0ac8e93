#include "profile/dictionary.h"

#include <stdbool.h>
#include <string.h>

#include "base/unicode.h"

void dictionary_init(struct dictionary *dictionary)
{
    *dictionary = (struct dictionary){0};
    intern_add(&dictionary->strings, "", 0);
    intern_add(&dictionary->stacks, "", 0);
}

void dictionary_free(struct dictionary *dictionary)
{
    intern_free(&dictionary->strings);
    intern_free(&dictionary->frames);
    intern_free(&dictionary->stacks);
}

uint32_t dictionary_add_string(struct dictionary *dictionary, const char *bytes, size_t size)
{
    // What the table has is valid, so a string is checked only the first time.
    uint32_t id = intern_find(&dictionary->strings, bytes, size);
    if (id != NO_ID) {
        return id;
    }
    size_t plain = 0;
    while (plain < size && (int8_t)bytes[plain] > 0) {
        plain++;
    }
    if (plain == size) {
        return intern_add(&dictionary->strings, bytes, size);
    }
    char *valid = unicode_repair((struct text){bytes, size});
    id = intern_add(&dictionary->strings, valid, strlen(valid));
    free(valid);
    return id;
}

uint32_t dictionary_add_text(struct dictionary *dictionary, const char *text)
{
    return dictionary_add_string(dictionary, text, strlen(text));
}

uint32_t dictionary_add_stack(struct dictionary *dictionary, const uint32_t *frames, size_t depth)
{
    return intern_add(&dictionary->stacks, frames, depth * sizeof *frames);
}

const char *dictionary_string(const struct dictionary *dictionary, uint32_t id)
{
    return intern_text(&dictionary->strings, id);
}

const uint32_t *dictionary_stack(const struct dictionary *dictionary, uint32_t id, size_t *depth)
{
    size_t size = 0;
    const uint32_t *frames = intern_bytes(&dictionary->stacks, id, &size);
    *depth = size / sizeof *frames;
    return frames;
}

uint32_t dictionary_add_frame(struct dictionary *dictionary, const struct frame *frame)
{
    return intern_add(&dictionary->frames, frame, sizeof *frame);
}

const struct frame *dictionary_frame(const struct dictionary *dictionary, uint32_t id)
{
    return intern_item(&dictionary->frames, id);
}

const char *dictionary_function(const struct dictionary *dictionary, uint32_t frame)
{
    return dictionary_string(dictionary, dictionary_frame(dictionary, frame)->function);
}
