// Reads a command line against a table of flags. Flags may come before or after the operands.
#pragma once

#include "options/values.h"

struct flag {
    const char *name; // without the dashes
    char letter;      // the short form, or 0
    // Completes "Give ...", as in "a number from 1 to 10". NULL for a flag that takes no value.
    const char *wants;
    // Stores the value, or returns false if it isn't what the flag wants.
    bool (*read)(void *target, const char *value);
};

// Defines `name` as the reader of a flag that takes no value, and sets a field of the target.
#define FLAG_SWITCH(name, type, field)                                                             \
    static bool name(void *target, const char *value)                                              \
    {                                                                                              \
        (void)value;                                                                               \
        ((type *)target)->field = true;                                                            \
        return true;                                                                               \
    }

// The same for a flag whose value is kept as it is, and can't be empty.
#define FLAG_TEXT(name, type, field)                                                               \
    static bool name(void *target, const char *value)                                              \
    {                                                                                              \
        ((type *)target)->field = value;                                                           \
        return value[0] != '\0';                                                                   \
    }

typedef ARRAY(const char *) word_list;

// The same for a flag that may be repeated, whose values are added to a word_list.
#define FLAG_LIST(name, type, field)                                                               \
    static bool name(void *target, const char *value)                                              \
    {                                                                                              \
        ARRAY_PUSH(((type *)target)->field, value);                                                \
        return value[0] != '\0';                                                                   \
    }

// The same for a value that `parse` reads. What follows that is its bounds, as in options/values.h.
#define FLAG_VALUE(name, type, field, parse, ...)                                                  \
    static bool name(void *target, const char *value)                                              \
    {                                                                                              \
        return parse(value, ##__VA_ARGS__, &((type *)target)->field);                              \
    }

// A table, and what its readers are given.
struct flag_group {
    const struct flag *flags;
    size_t count;
    void *target;
};
typedef ARRAY(struct flag_group) flag_group_list;

#define FLAG_GROUP(flags, target) ((struct flag_group){flags, COUNT_OF(flags), target})

// `words[0]` is the command's name. What isn't a flag is added to `operands`. Of two flags with one
// name, the first counts.
bool flags_parse(const flag_group_list *groups, int count, char **words, word_list *operands,
                 struct error *error);

// Sets one flag by its name, as a request's parameter does. A switch takes "", "true" or "1".
bool flags_apply(const struct flag *flags, size_t flag_count, const char *name, const char *value,
                 void *target, struct error *error);
