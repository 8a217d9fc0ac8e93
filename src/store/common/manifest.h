// An upload, checked, with all that a store files it by.
#pragma once

#include "store/common/bundle.h"
#include "store/common/stretches.h"

struct manifest {
    const struct upload *upload;
    int64_t key;            // with the labels and the start, it tells a repeat
    struct interval extent; // of its interval, and every time in it
    byte_list labels;       // these three are words
    byte_list shape;
    byte_list facets;
    ARRAY(int64_t) totals; // by type
    bool has_stretch;
    int64_t stretch[STRETCH_NUMBERS];

    // By kind. The profile's part has the upload's start and span even where there is no profile.
    struct part parts[KIND_COUNT];
    struct interval extents[KIND_COUNT];
};

static inline bool upload_has_spans(const struct upload *upload)
{
    return upload->spans != NULL && upload->spans->spans.count > 0;
}

// The upload must outlive the manifest. Free it whatever the result.
bool manifest_make(struct manifest *manifest, const struct upload *upload, struct error *error);
void manifest_free(struct manifest *manifest);

// Room for what a cargo points to.
struct cargo_room {
    struct sample_table table;
    struct timeline timeline;
};

// False if the upload has nothing of that kind.
bool manifest_find_cargo(const struct manifest *manifest, enum block_kind kind,
                         struct cargo_room *room, struct cargo *cargo);
