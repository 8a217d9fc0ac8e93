// Compares two selections of a store. Each side is cut into parts in time, and these stand in for
// the repeated runs of a diff of files.
#pragma once

#include "query/diff/diff.h"
#include "query/shape.h"
#include "range/excerpt/excerpt.h"

struct comparison_options {
    struct range_query queries[DIFF_SIDES];
    uint64_t requests[DIFF_SIDES]; // in place of the spans' count; 0 when not given
    const struct shape_options *shape;
    const struct diff_options *diff;
};

struct compared_side {
    char *select; // as it was applied
    struct interval range;
    int weight; // 100 for all
    uint64_t profiles;
    size_t first; // in `sums`: the whole, and then the parts
    size_t parts;
};

struct comparison {
    struct compared_side sides[DIFF_SIDES];
    ARRAY(struct stack_sums) sums;
    uint32_t focus; // from shape_apply()
    struct diff diff;
};

// BASE takes NEW's type and kind. Free the comparison whatever the result.
bool comparison_find(struct comparison *comparison, const struct reader *reader,
                     const struct comparison_options *options, struct error *error);
void comparison_free(struct comparison *comparison);
