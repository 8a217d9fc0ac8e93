// A strand is the uploads of a series that have one shape: the same types, host and blind spot.
#pragma once

#include "store/common/times.h"
#include "store/common/words.h"
#include "store/store.h"

struct strand {
    int64_t id;
    const char *host;
    const char *blind_spot; // may be empty
    const char *default_type;
    ARRAY(struct value_type) types; // none for spans alone
    char *shape;                    // what the text above is in
};

// A series, with its strands from the newest to the oldest.
struct lineage {
    int64_t id;
    uint64_t hash;
    int64_t early; // no upload reaches further before its start
    int64_t late;  // or after it
    bool has_timelines;
    bool has_spans;
    struct interval gone; // what retention has removed of its service lay within this
    label_set labels;
    char *name; // the labels as a selector
    ARRAY(struct strand) strands;
};

void shape_of_upload(const struct upload *upload, byte_list *shape);

// False if the shape is damaged. It is freed with its lineage, whatever the result.
bool strand_parse(struct strand *strand, struct text shape);

void lineage_free(struct lineage *lineage);

// NULL if it has none with this id.
const struct strand *lineage_find_strand(const struct lineage *lineage, int64_t id);

// When the uploads that reach into a range may start, and in which hours.
struct interval lineage_starts(const struct lineage *lineage, struct interval range);
struct interval hours_of(struct interval starts);

// The type's place among the strand's, or SIZE_MAX.
size_t strand_find_type(const struct strand *strand, const char *type);

// An empty table with the strand's types, which takes samples from its sink.
struct sample_table *strand_new_table(const struct strand *strand, struct dictionary *dictionary);

// What brings the strand's values of a type to the unit that its series lists. It is 0 for
// SIZE_MAX, and with a warning where the units are unlike. `warnings` may be NULL.
int64_t lineage_find_factor(const struct lineage *lineage, const struct strand *strand, size_t type,
                            note_list *warnings);

// As a store lists it. `facets` are those of all its strands.
struct series lineage_describe(const struct lineage *lineage, struct interval extent,
                               struct text facets);
