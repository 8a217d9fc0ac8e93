#include "profile/intervals.h"

#include "base/rank.h"

// Starts and ends are sorted apart, in linear time. Nothing is open where the Nth end comes before
// the next start.
void intervals_merge(interval_list *intervals, int64_t bridge)
{
    int64_t *starts = NEW(int64_t, intervals->count);
    int64_t *ends = NEW(int64_t, intervals->count);
    size_t count = 0;
    ARRAY_EACH (interval, *intervals) {
        if (interval->end > interval->start) {
            starts[count] = interval->start;
            ends[count++] = interval->end;
        }
    }
    rank_sort(starts, count);
    rank_sort(ends, count);
    intervals->count = 0;
    for (size_t index = 0; index < count; index++) {
        if (index == 0 || starts[index] - ends[index - 1] > bridge) {
            intervals->items[intervals->count++].start = starts[index];
        }
        ARRAY_LAST(*intervals).end = ends[index];
    }
    free(starts);
    free(ends);
}

size_t intervals_from(const interval_list *intervals, int64_t time)
{
    return ARRAY_RANK(*intervals, end, time - 1);
}

int64_t intervals_overlap(const interval_list *intervals, int64_t start, int64_t end)
{
    int64_t overlap = 0;
    for (size_t index = intervals_from(intervals, start);
         start < end && index < intervals->count && intervals->items[index].start < end; index++) {
        overlap += interval_overlap(intervals->items[index], (struct interval){start, end});
    }
    return overlap;
}

void intervals_append(interval_list *intervals, const interval_list *more)
{
    ARRAY_APPEND(*intervals, more->items, more->count);
}

int64_t intervals_length(const interval_list *intervals)
{
    int64_t length = 0;
    ARRAY_EACH (interval, *intervals) {
        length += interval->end - interval->start;
    }
    return length;
}
