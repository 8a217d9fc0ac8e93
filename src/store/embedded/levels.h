// Time is cut into buckets at several levels. Level 0 holds the uploads, by the hour that each
// starts in. A bucket of a higher level may have a rollup: the sums of all the uploads in it.
// Rollups only save time. Wherever one is missing, stale or cut by a range, lower levels answer.
#pragma once

#include "store/common/times.h"
#include "store/embedded/disk.h"

#define TOP_LEVEL 6

int64_t level_hours(int level);

// A bucket is named by its first hour, counted from the epoch.
int64_t level_bucket(int level, int64_t hour);

// Takes what it can of the level's buckets that start in `hours`, and adds their names to `taken`
// in order. Level 0 must take everything, and needn't say so.
typedef bool level_visitor(void *context, int level, struct interval hours, id_list *taken);

// Visits each hour exactly once, in the highest bucket that the visitor takes.
bool levels_cover(int top, struct interval hours, level_visitor *visit, void *context);
