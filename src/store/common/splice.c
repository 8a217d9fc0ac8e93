#include "store/common/splice.h"

#include "base/sort.h"
#include "store/common/times.h"

#define KEEP_WITHIN(array, range)                                                                  \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
        ARRAY_EACH (item, array) {                                                                 \
            (array).items[kept] = *item;                                                           \
            kept += interval_has(range, item->time);                                               \
        }                                                                                          \
        (array).count = kept;                                                                      \
    } while (0)

void timeline_put_in_order(struct timeline *timeline)
{
    ARRAY_SORT_BY_TIME(timeline->recorded);
    ARRAY_SORT_BY_TIME(timeline->samples);
    ARRAY_SORT_BY_TIME(timeline->events);
    ARRAY_SORT_BY_TIME(timeline->losses);
    ARRAY_SORT_BY_TIME(timeline->readings);
}

bool timeline_clip(struct timeline *timeline, struct interval range)
{
    interval_list *recorded = &timeline->recorded;
    timeline->saw_launch &= recorded->count > 0 && recorded->items[0].start >= range.start;
    size_t left = 0;
    ARRAY_EACH (stretch, *recorded) {
        if (interval_meets(range, *stretch)) {
            recorded->items[left++] = interval_clip(*stretch, range);
        }
    }
    recorded->count = left;
    // What closes a stretch that ends with the range is still part of it.
    struct interval closed = {range.start, range.end + 1};
    KEEP_WITHIN(timeline->samples, range);
    KEEP_WITHIN(timeline->events, range);
    KEEP_WITHIN(timeline->losses, closed);
    KEEP_WITHIN(timeline->readings, closed);
    return left > 0;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct timeline *a = left;
    const struct timeline *b = right;
    return ORDER(a->recorded.items[0].start, b->recorded.items[0].start);
}

// A piece's first sample may reach one period back, into the piece before.
static bool piece_follows(const struct timeline *piece, int64_t end)
{
    int64_t period = piece->samples.count > 0 ? piece->samples.items[0].period : 0;
    return piece->recorded.items[0].end > end && piece->recorded.items[0].start + period >= end;
}

// Takes over `added`. Returns how many of them were refused.
static size_t join_into(struct profile *profile, timeline_list *joined, timeline_list added)
{
    timeline_list own = profile->timelines;
    profile->timelines = *joined;
    size_t refused = 0;
    struct error fault;
    ARRAY_EACH (timeline, added) {
        refused += !profile_add_timeline(profile, timeline, &fault);
    }
    *joined = profile->timelines;
    profile->timelines = own;
    ARRAY_FREE(added);
    return refused;
}

size_t timelines_splice(struct profile *profile, timeline_list *pieces)
{
    ARRAY_SORT(*pieces, compare_pieces);
    // Those that follow each other can't be refused, so they are joined in pairs, then fours...
    timeline_list *groups = NEW(timeline_list, pieces->count + 1);
    timeline_list overlapping = {0};
    size_t count = 0;
    int64_t end = INT64_MIN;
    ARRAY_EACH (piece, *pieces) {
        if (piece_follows(piece, end)) {
            end = ARRAY_LAST(piece->recorded).end;
            ARRAY_PUSH(groups[count], *piece);
            count++;
        } else {
            ARRAY_PUSH(overlapping, *piece);
        }
    }
    size_t refused = 0;
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t index = 0; index + width < count; index += 2 * width) {
            refused += join_into(profile, &groups[index], groups[index + width]);
        }
    }
    refused += join_into(profile, &groups[0], overlapping);
    ARRAY_APPEND(profile->timelines, groups[0].items, groups[0].count);
    ARRAY_FREE(groups[0]);
    free(groups);
    ARRAY_FREE(*pieces);
    return refused;
}
