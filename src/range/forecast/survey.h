// One service's usage over a range, from the store's sums. It holds one instance's minutes at a
// time.
#pragma once

#include "range/forecast/windows.h"
#include "range/scope/scope.h"

struct survey {
    struct range_usage usage;
    struct interval *lives; // by series; empty for one without CPU time in the range
    size_t peak_series;
    double peak_load;
    bool sizes_differ; // among the instances that are alive at the end
};

// Finding no CPU time is no failure. Free the survey whatever the result.
bool survey_make(struct survey *survey, const struct scope *scope, struct error *error);
void survey_free(struct survey *survey);

struct named_window window_name(const struct series *series, struct interval interval,
                                double cores);
void named_window_free(struct named_window *window);
void range_usage_free(struct range_usage *usage);
