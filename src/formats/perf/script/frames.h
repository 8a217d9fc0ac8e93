// The frames of `perf script` text. Most lines have been seen before, and cost only a hash.
#pragma once

#include "base/memo.h"
#include "profile/dictionary.h"

// "ADDRESS [FUNCTION] [(MODULE)]"
struct perf_frame {
    struct text function; // without its offset
    struct text module;
    bool has_module;
};

// "  FILE:LINE [(inlined)]", which `-F +srcline` prints after a frame.
struct perf_source_line {
    struct text file; // empty when perf didn't know
    uint32_t line;
    bool is_inlined;
};

bool perf_parse_frame(struct text line, struct perf_frame *frame); // takes trimmed text
bool perf_parse_source(struct text line, struct perf_source_line *source);

struct perf_frames {
    struct dictionary *dictionary;
    struct memo memo; // the owner frees it
};

// Each returns a frame's id, or NO_ID if the text isn't what it takes.

// A line of a call chain.
uint32_t perf_frames_add_line(struct perf_frames *frames, struct text line);

// What follows the event's name on a sample's own line.
uint32_t perf_frames_add_own(struct perf_frames *frames, struct text detail, bool is_traced);

// A source line, which is added to `frame`.
uint32_t perf_frames_add_source(struct perf_frames *frames, uint32_t frame, struct text line);
