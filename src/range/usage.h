// How much a selection consumed over time: the rates of its series, added up step by step.
#pragma once

#include "range/excerpt/excerpt.h"
#include "range/steps.h"

#define USAGE_STEP_LIMIT 5000
#define USAGE_TOTAL_LIMIT 5000000 // steps times series
#define USAGE_GROUP_LIMIT 20

struct usage_group {
    char *name;     // the label's value; NULL for all series, or for those past the limit
    double *values; // for each step; NAN where no profile starts
    double sum;
};

struct usage {
    char *type;
    char *unit; // "cores" for CPU time, "seconds" for other times, "bytes", or the type's own
    bool is_per_second;
    struct steps steps;
    ARRAY(struct usage_group) groups; // the largest first
};

// A step of 0 suits the range and the profiles' length. `label` is a label of series to group by,
// or NULL. Free the usage whatever the result.
bool usage_find(struct usage *usage, const struct reader *reader, const struct range_query *query,
                int64_t step, const char *label, struct error *error);
void usage_free(struct usage *usage);
