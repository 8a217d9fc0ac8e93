// Which method or symbol a code address is in, from the events that say so.
#pragma once

#include "base/bytes.h"
#include "base/cursor.h"
#include "base/error.h"
#include "profile/dictionary.h"

struct code_range {
    uint64_t process;
    uint64_t start;
    uint64_t last;   // its last address
    uint64_t module; // the runtime's id, or a mapping's
    uint32_t name;   // in `texts`; NO_ID where different code has been at these addresses
    uint32_t frame;  // NO_ID until it is needed
    bool is_managed;
};

// Start with `dictionary` set, and the rest zero.
struct code_names {
    struct dictionary *dictionary;
    byte_list buffer;
    struct intern_table texts; // most are never sampled, so they stay out of the dictionary
    size_t text_bytes;
    ARRAY(struct code_range) ranges;
    struct intern_table module_ids;
    ARRAY(uint32_t) module_paths; // in `texts`
};

void code_names_free(struct code_names *names);

// Each reads an event's payload, and fails the cursor if it is too short. The first two are the
// runtime's, and the others are of the Universal.System provider.
void code_names_add_method(struct code_names *names, uint64_t process, struct cursor *payload);
void code_names_add_module(struct code_names *names, uint64_t process, struct cursor *payload);
void code_names_add_symbol(struct code_names *names, uint64_t process, struct cursor *payload);
void code_names_add_mapping(struct code_names *names, uint64_t process, struct cursor *payload);

// Reads UTF-16 up to a NUL. The result lives until the next call of any of these functions.
struct text code_names_read_wide(struct code_names *names, struct cursor *cursor);

// Call it after the last of those, and before the first search.
void code_names_sort(struct code_names *names);

// A frame id, or NO_ID.
uint32_t code_names_find(struct code_names *names, uint64_t process, uint64_t address);
