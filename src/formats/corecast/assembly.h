// Puts the segments of one recording together again. All zeroes is an empty assembly.
#pragma once

#include "formats/corecast/segment.h"

struct assembly {
    ARRAY(struct timeline) timelines;
    struct intern_table numbers;   // of instances; an id is an index in `timelines`
    struct intern_table threads;   // what tells them apart; an id is an index in `places`
    ARRAY(uint32_t) places;        // where each is in its timeline's threads
    struct intern_table resources; // an id is an index in the span set's
};

// Spans go straight to `spans`, which must be the same on every call.
void assembly_add(struct assembly *assembly, const struct segment *segment, struct span_set *spans);

// Puts each timeline's samples, events, losses and readings in time order.
void assembly_sort(struct assembly *assembly);

// Does that, and makes one stretch of those that touch.
void assembly_finish(struct assembly *assembly);

// Makes it ready for another recording, whose spans go to the same set.
void assembly_forget_timelines(struct assembly *assembly);

void assembly_free(struct assembly *assembly);
