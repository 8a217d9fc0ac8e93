// One version of a kernel, as a point on the roofline.
#pragma once

#include "expect/tuning/gaps.h"

struct version {
    char name[64];
    double flops;   // of one call
    double seconds; // the same
    double cores;
    // NAN when unknown, and infinite without a miss.
    double intensities[MEASUREMENT_MOST_LEVELS];
    enum provenance provenances[MEASUREMENT_MOST_LEVELS];
    enum step step; // that was advised
};
typedef ARRAY(struct version) version_list;

// Adds it at the end, unless the list has that same measurement.
void versions_add(version_list *versions, const struct version *version);

// The same for what was just measured. Work other than the source's gives no version.
void versions_add_gaps(version_list *versions, const char *name, const struct gaps *gaps);
