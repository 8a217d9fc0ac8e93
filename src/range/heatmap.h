// Where in each second the samples fall. Bursts and periodic work show as patterns.
#pragma once

#include "range/excerpt/excerpt.h"
#include "range/steps.h"

#define HEATMAP_USUAL_LENGTH MINUTE
#define HEATMAP_SECOND_LIMIT 3601
#define HEATMAP_ROW_LIMIT 100

struct heatmap {
    struct stack_sums sums; // of the whole range, with samples that have no time
    struct steps seconds;
    size_t rows;
    int64_t *cells; // second by second, each with its rows from the second's start
    int64_t untimed;
    int64_t unit_cpu; // the CPU time that 1 in a cell stands for; 0 unless every sample agrees
};

// `rows` is 0 for 50. Free the heatmap whatever the result.
bool heatmap_find(struct heatmap *heatmap, const struct reader *reader,
                  const struct range_query *query, size_t rows, struct error *error);
void heatmap_free(struct heatmap *heatmap);
