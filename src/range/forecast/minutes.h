// One series' CPU time, minute by minute. A series is given by its index in the scope.
#pragma once

#include "range/forecast/windows.h"
#include "range/scope/scope.h"

// The profiles of one series that start in one minute.
struct minute {
    int64_t number;
    struct interval interval;
    int64_t length;
    int64_t cpu;
};
typedef ARRAY(struct minute) minute_list;

// From the sums of CPU time, or without those from the timelines. Free the list whatever the
// result.
bool minutes_list(const struct scope *scope, size_t index, minute_list *minutes,
                  struct error *error);

// For series that each have a share of one instance's CPU time.
void minutes_add(minute_list *sum, const minute_list *part);

// A part of a minute is noisier than a whole one, so this takes it together with its neighbour.
struct minute minutes_round_out(const minute_list *minutes, size_t index);

// The series' stretches, clipped to `range`. Free the list whatever the result.
bool stretches_list(const struct scope *scope, size_t series, struct interval range,
                    stretch_list *stretches, struct error *error);
