// Picks from stored spans those that a read asks for, and in a second pass their callers.
#pragma once

#include "store/common/bundle.h"
#include "store/common/times.h"
#include "store/store.h"

struct span_key {
    uint64_t trace_id[2];
    uint64_t id;
};

struct span_picker {
    struct profile *profile;
    struct interval range;
    struct interval searched;      // where the second pass looks
    struct intern_table resources; // an id is an index in the profile's
    struct intern_table series;    // the hashes of those that were asked for
    struct intern_table parents;   // the keys of those that are sought
    bool seeks_parents;
};

struct span_picker span_picker_begin(struct profile *profile, const struct store_read *read);
void span_picker_add(struct span_picker *picker, uint64_t series, const struct bundle *bundle,
                     const struct dictionary *dictionary);

// Starts the second pass, which takes any series. False if there is nothing to seek.
bool span_picker_seek_parents(struct span_picker *picker);

void span_picker_free(struct span_picker *picker);
