// The times that a store can hold, and ranges of them.
#pragma once

#include "base/units.h"
#include "profile/timeline.h"

#define LATEST_TIME (INT64_C(1) << 62)
#define NO_EXTENT ((struct interval){INT64_MAX, INT64_MIN}) // joining it changes nothing

static inline struct interval interval_join(struct interval one, struct interval other)
{
    return (struct interval){MINIMUM(one.start, other.start), MAXIMUM(one.end, other.end)};
}

static inline struct interval interval_clip(struct interval one, struct interval range)
{
    return (struct interval){CLAMP(one.start, range.start, range.end),
                             CLAMP(one.end, range.start, range.end)};
}

static inline bool interval_has(struct interval range, int64_t time)
{
    return time >= range.start && time < range.end;
}

static inline bool interval_holds(struct interval range, struct interval other)
{
    return other.start >= range.start && other.end <= range.end;
}

static inline bool interval_meets(struct interval range, struct interval other)
{
    return MAXIMUM(range.start, other.start) < MINIMUM(range.end, other.end);
}

// The part of a range that can hold anything.
static inline struct interval interval_storable(struct interval range)
{
    range = interval_clip(range, (struct interval){0, LATEST_TIME});
    return (struct interval){range.start, MAXIMUM(range.start, range.end)};
}
