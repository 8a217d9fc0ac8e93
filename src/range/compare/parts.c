#include "range/compare/parts.h"

#include "base/rank.h"
#include "range/steps.h"

#define ENOUGH_PARTS 6

// With no more than this, cuts are made between the profiles themselves.
#define FEW_PROFILES 240

// Where a part could start. Replicas' profiles that start together stay together.
static bool cuts_list(const struct excerpt *excerpt, int64_t step, integer_list *cuts,
                      uint64_t *profiles, struct error *error)
{
    total_list totals = {0};
    bool good = excerpt_list_profiles(excerpt, step, &totals, error);
    cuts->count = 0;
    *profiles = 0;
    int64_t gap = 1;
    ARRAY_EACH (total, totals) {
        *profiles += total->profiles;
        if (cuts->count == 0 || total->start - ARRAY_LAST(*cuts) >= gap) {
            ARRAY_PUSH(*cuts, total->start);
            gap = step == 0 ? MAXIMUM(total->length / 2, 1) : 1;
        }
    }
    ARRAY_FREE(totals);
    return good;
}

bool parts_find(const struct excerpt *excerpt, interval_list *parts, uint64_t *profiles,
                struct error *error)
{
    struct interval range = excerpt->scope.read.range;
    struct interval extent = excerpt_extent(excerpt);
    int64_t step = step_round_up((extent.end - extent.start) / PART_LIMIT);
    integer_list cuts = {0};
    bool good = cuts_list(excerpt, step, &cuts, profiles, error);
    if (good && *profiles <= FEW_PROFILES) {
        step = 0;
        good = cuts_list(excerpt, step, &cuts, profiles, error);
    }
    // The profiles may come in a few bursts, far apart.
    while (good && cuts.count < ENOUGH_PARTS && step > step_round_up(0)) {
        step = step_round_up(step / 4);
        good = cuts_list(excerpt, step, &cuts, profiles, error);
    }
    *parts = (interval_list){0};
    ARRAY_PUSH(*parts, range);
    size_t count = MINIMUM(cuts.count, PART_LIMIT);
    for (size_t index = 1; index < count; index++) {
        int64_t cut = cuts.items[index * cuts.count / count];
        if (cut > ARRAY_LAST(*parts).start && cut < range.end) {
            ARRAY_LAST(*parts).end = cut;
            ARRAY_PUSH(*parts, (struct interval){cut, range.end});
        }
    }
    ARRAY_FREE(cuts);
    return good;
}
