// Makes a series' timelines of its stored schedules and profiles.
#pragma once

#include "store/common/pour.h"
#include "store/common/splice.h"

// The caller sets the first four. Give it a schedule before the profile of the same upload.
struct timeline_builder {
    struct profile *profile;
    struct interval range;
    const struct lineage *lineage;
    const struct strand *strand;

    timeline_list pieces;
    // The timelines that wait for their samples, by their parts' start and key.
    struct intern_table borrower_ids;
    timeline_list borrowers;
};

// Their ids are of the profile's dictionary.
void timeline_builder_add_schedules(struct timeline_builder *builder, const struct bundle *bundle);
bool timeline_builder_add_profile(struct timeline_builder *builder, const struct portion *portion,
                                  struct error *error);

// Drops the schedules that have lost their samples.
void timeline_builder_drop_borrowers(struct timeline_builder *builder);

// Adds the timelines to the profile. Call it after a failure too. `warnings` may be NULL.
void timeline_builder_end_series(struct timeline_builder *builder, note_list *warnings);
