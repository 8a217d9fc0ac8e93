// Lists of stretches of time. A merged list is in order, and its intervals are apart.
#pragma once

#include "profile/timeline.h"

// How much two intervals share. It is negative by the time between them, if they are apart.
static inline int64_t interval_overlap(struct interval one, struct interval other)
{
    return MINIMUM(one.end, other.end) - MAXIMUM(one.start, other.start);
}

// Replaces the intervals by their union. Those at most `bridge` apart are joined.
void intervals_merge(interval_list *intervals, int64_t bridge);

// Of merged intervals: the index of the first that ends at or after `time`, or their count.
size_t intervals_from(const interval_list *intervals, int64_t time);

// Of merged intervals: how much of them lies between `start` and `end`.
int64_t intervals_overlap(const interval_list *intervals, int64_t start, int64_t end);

void intervals_append(interval_list *intervals, const interval_list *more);
int64_t intervals_length(const interval_list *intervals);
