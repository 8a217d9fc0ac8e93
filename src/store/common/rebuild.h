// An upload brings a timeline's samples twice: there, and in its profile. They are stored once,
// wherever this rebuilds them exactly from the profile.
#pragma once

#include "profile/sample_table.h"

struct rebuild {
    struct timeline *timeline; // it has its threads, and gets samples
    uint32_t pid_key;
    uint32_t tid_key;
    struct intern_table ids; // of (pid, tid); an id is an index in `threads`
    ARRAY(uint32_t) threads;
};

struct rebuild rebuild_begin(struct timeline *timeline, const struct dictionary *dictionary);
void rebuild_add(struct rebuild *rebuild, const struct labelled_sample *sample);
void rebuild_end(struct rebuild *rebuild);

bool rebuild_is_exact(const struct timeline *timeline, const struct sample_table *table);
