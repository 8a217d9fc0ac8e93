// Hands what stored profiles hold within a range to a sink.
#pragma once

#include "formats/corecast/listing.h"
#include "store/common/bundle.h"
#include "store/common/strand.h"

// Stored samples, by their place. `values` has room for each type, and the sample points to it.
struct row_source {
    struct labelled_sample (*at)(const void *context, size_t row, int64_t *values);
    const void *context;
};

// One profile's rows.
struct portion {
    const struct part *part;
    struct row_source rows;
    size_t first;
};
typedef ARRAY(struct portion) portion_list;

// One for each part. The listing is of the bundle's segment. Free the list.
portion_list portions_of_bundle(const struct bundle *bundle, const struct listing *listing);

// Adds rows to a table that strand_new_table() made.
void listed_rows_copy(const struct listing *listing, size_t first, size_t count,
                      struct sample_table *table);

static inline struct labelled_sample portion_sample(const struct portion *portion, int64_t row,
                                                    int64_t *values)
{
    return portion->rows.at(portion->rows.context, portion->first + (size_t)row, values);
}

struct pour {
    const struct lineage *lineage;
    const struct strand *strand;
    struct dictionary *dictionary;
    const struct sample_sink *sink;
    size_t type; // the only one to hand over, or SIZE_MAX for all
    bool keeps_times;
    struct interval range;
};

// A source with the strand's types, and no facts yet.
struct sample_source pour_describe(const struct pour *pour);

// Those that have anything in the range become one source. If none has, there is none.
bool pour_source(const struct pour *pour, const struct portion *portions, size_t count,
                 struct error *error);
