// An upload, checked and encoded by the thread that brought it, so that the writer only files it.
#pragma once

#include "store/common/manifest.h"
#include "store/embedded/change.h"

struct parcel {
    struct manifest manifest;
    byte_list totals;
    byte_list stretch; // empty if a forecast can't use it
    struct draft drafts[KIND_COUNT];
};

// The upload must outlive the parcel. Free it whatever the result.
bool parcel_pack(struct parcel *parcel, struct embedded *store, const struct upload *upload,
                 struct error *error);
void parcel_free(struct parcel *parcel, struct embedded *store);
