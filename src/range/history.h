// How much a few functions used, step by step over a long range.
#pragma once

#include "query/shape.h"
#include "range/excerpt/excerpt.h"
#include "range/steps.h"

#define HISTORY_USUAL_LENGTH (30 * DAY)
#define HISTORY_STEP_LIMIT 400
#define HISTORY_FUNCTION_LIMIT 200
#define HISTORY_STACK_LIMIT 5000000 // over all steps

struct history_options {
    int64_t step;           // 0 to suit the range: a day, for a week or more
    pattern_list functions; // none for any
    size_t rows;            // 0 for 5
    bool ranks_by_total;    // and not by self
    const struct shape_options *shape;
};

struct history_point {
    struct interval interval;
    int64_t length; // how long its profiles ran; 0 if there are none
    int64_t total;
    bool has_profiles;
};

struct history_function {
    const char *name; // in the reader's dictionary
    int64_t *self;    // one for each point
    int64_t *total;
};

struct history {
    char *type;
    char *unit;
    bool is_snapshot;
    struct steps steps;
    ARRAY(struct history_point) points;
    ARRAY(struct history_function) functions; // the largest over the whole range first
    size_t left_out;
};

// Free the history whatever the result.
bool history_find(struct history *history, const struct reader *reader,
                  const struct range_query *query, const struct history_options *options,
                  struct error *error);
void history_free(struct history *history);

// A value of a point for each second that its profiles ran, or as it is for a snapshot; and its
// share of the point's total. NAN where there is none.
double history_rate(const struct history *history, size_t point, int64_t value);
double history_share(const struct history *history, size_t point, int64_t value);
