// Reads a stopped store out, as the uploads that it was given, or as what is left of them.
#pragma once

#include "formats/corecast/listing.h"
#include "store/common/manifest.h"
#include "store/common/strand.h"
#include "store/embedded/survey/survey.h"

struct export_strand {
    const struct strand *strand; // its id grows with each new strand
    byte_list shape;
    byte_list facets;
};

struct export_series {
    struct lineage lineage;
    byte_list labels;
    ARRAY(struct export_strand) strands;
};

// What the catalog has of an upload.
struct export_upload {
    int64_t key;
    struct interval interval;
    int64_t length;
    struct interval extent;
    int64_t *totals; // by type
    bool has_stretch;
    int64_t stretch[STRETCH_NUMBERS];
    bool is_rebuilt; // by export_rebuild()
};

// An hour of a strand.
struct export_hour {
    const struct export_series *series;
    const struct export_strand *strand;
    int64_t hour;
    bool has_detail;
    ARRAY(struct export_upload) uploads; // by start
    block_list blocks;
};

// A bounded number of hours, by series and time. A series may go on in the next lot, but all its
// strands of one hour are in the same.
struct export_lot {
    ARRAY(struct export_series *) series;
    ARRAY(struct export_hour) hours;
    size_t uploads;
};

// Visits every lot of an open survey.
bool export_walk(struct survey *survey, bool (*visit)(void *context, struct export_lot *lot),
                 void *context);

// Visits each service that retention has removed uploads of.
bool export_losses(struct survey *survey,
                   void (*visit)(void *context, struct text service, struct interval gone),
                   void *context);

// A block, decoded.
struct export_block {
    struct dictionary dictionary;
    struct bundle bundle;
    struct listing listing;
};

// Damage is no failure. It is noted once, and the block gets BLOCK_IS_NOTED and opens as empty.
// Close it whatever the result.
bool export_block_open(struct export_block *opened, struct survey *survey,
                       const struct export_hour *hour, struct block *block);
void export_block_close(struct export_block *opened);

// The samples or sums of a block's part, whose rows start at `first`. Free the table.
struct sample_table *export_block_take(struct export_block *opened, const struct strand *strand,
                                       const struct part *part, size_t first);

// In export_rebuild.c. Visits the uploads whose detail is left and sound, without their spans or
// facets. `visit` may be NULL, to learn only which they are.
bool export_rebuild(struct survey *survey, struct export_hour *hour,
                    bool (*visit)(void *context, const struct manifest *manifest), void *context);
