#include "range/excerpt/presence.h"

#include "profile/intervals.h"

// A new instance often starts a little before the old one stops, so a short overlap is no sign of
// running together. One profile alone says nothing of how long its instance ran.
static bool has_handover(const struct presence *presences, size_t count)
{
    struct interval common = {0, INT64_MAX};
    int64_t shortest = INT64_MAX;
    for (const struct presence *each = presences; each < presences + count; each++) {
        if (each->profiles > 1) {
            common.start = MAXIMUM(common.start, each->life.start);
            common.end = MINIMUM(common.end, each->life.end);
            shortest = MINIMUM(shortest, each->life.end - each->life.start);
        }
    }
    return common.end - common.start < shortest / 2;
}

static int64_t measure_union(const struct presence *presences, size_t count)
{
    interval_list lives = {0};
    for (const struct presence *each = presences; each < presences + count; each++) {
        if (each->profiles > 0) {
            ARRAY_PUSH(lives, each->life);
        }
    }
    intervals_merge(&lives, 0);
    int64_t length = intervals_length(&lives);
    ARRAY_FREE(lives);
    return length;
}

bool presences_share(struct presence *presences, size_t count, struct interval range)
{
    for (struct presence *each = presences; each < presences + count; each++) {
        each->life.start = CLAMP(each->life.start, range.start, range.end);
        each->life.end = CLAMP(each->life.end, each->life.start, range.end);
    }
    int64_t whole = has_handover(presences, count) ? measure_union(presences, count) : 0;
    for (struct presence *each = presences; each < presences + count; each++) {
        each->share = whole > 0 ? (double)(each->life.end - each->life.start) / (double)whole : 1;
    }
    return whole > 0;
}
