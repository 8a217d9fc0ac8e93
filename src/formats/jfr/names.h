// Turns a chunk's stacks, threads and classes into the dictionary's, each once and only if used.
#pragma once

#include "formats/jfr/record.h"
#include "profile/dictionary.h"

// Start with the dictionary set, and the rest zero.
struct jfr_names {
    struct jfr_chunk *chunk;
    struct dictionary *dictionary;
    byte_list text;
    ARRAY(uint32_t) frames;
    struct recent_frame *recent_frames;
};

// Call it before asking about a chunk's events.
void jfr_names_begin(struct jfr_names *names, struct jfr_chunk *chunk);
void jfr_names_free(struct jfr_names *names);

struct jfr_stack {
    uint32_t id; // one unknown frame, for an event without a stack
    bool is_truncated;
    bool is_incomplete; // the chunk lacks it, or one of its methods
};

struct jfr_thread {
    uint32_t name; // string id
    uint32_t tid;  // the operating system's; 0 for a virtual thread
};

struct jfr_stack jfr_stack_of(struct jfr_names *names, const struct jfr_record *event);
struct jfr_thread jfr_thread_of(struct jfr_names *names, const struct jfr_record *event);

// String ids, and 0 where there is none. A class is written as in Java: "java.lang.String[]".
uint32_t jfr_class_of(struct jfr_names *names, const struct jfr_record *event);
uint32_t jfr_string_of(struct jfr_names *names, const struct jfr_record *event, enum jfr_role role);
