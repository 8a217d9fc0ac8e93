// What each frame has called lately, as the stacks are written or read in turn. A frame calls few
// others, so a call's place in that list takes fewer bits than its frame. All zeroes is a start.
#pragma once

#include "base/intern.h"

#define CALLEE_LIMIT 32 // how far back a call is recalled

struct callee {
    uint32_t frame;
    uint32_t list; // of its own callees
    uint32_t next; // in its caller's list, from 1, or 0 at the end
};

struct callees {
    struct intern_table callers; // a frame's id here is its list. The root's key is NO_ID
    ARRAY(uint32_t) firsts;      // of each list
    ARRAY(struct callee) all;
    ARRAY(uint32_t) path; // the lists of the root, and of the present stack's frames
};

// Starts a stack that shares so many frames with the one before.
void callees_return(struct callees *callees, size_t shared);

// The frame's place among what the stack's last frame has called, from 1 for the latest; or 0.
uint8_t callees_find(const struct callees *callees, uint32_t frame);

// Each of these adds a frame to the stack. The first returns it, or NO_ID if the place has none.
uint32_t callees_recall(struct callees *callees, uint8_t place);
void callees_add(struct callees *callees, uint32_t frame);

void callees_free(struct callees *callees);
