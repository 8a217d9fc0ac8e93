// Tries sizes against the goals: those that were asked for, or else a search for the smallest.
#pragma once

#include "base/progress.h"
#include "forecast/ensemble/ensemble.h"

// Fills in the forecast's candidates and its usage rule. Returns each candidate's closest call or
// worst miss; release them with free().
struct goal_check *sizes_try(struct forecast *forecast, const struct instance_set *instances,
                             struct ensemble *ensemble, const struct progress *progress);

// Sets the candidate's impacted shares and `meets_goals`. `growths` is NULL for today's size.
struct goal_check sizes_judge(const struct forecast *forecast, struct candidate *candidate,
                              const struct growth *growths);

// The candidate next below, or above, so many cores. NULL if there is none.
const struct candidate *sizes_neighbour(const struct forecast *forecast, double cores, bool above);

// The smallest candidate that meets the goals, and not by luck: the next larger one does too.
const struct candidate *sizes_smallest_safe(const struct forecast *forecast);

// Up to a size that someone would write down.
double sizes_round_up(double cores, enum limit_kind kind);
