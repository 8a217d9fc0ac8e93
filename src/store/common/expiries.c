#include "store/common/expiries.h"

#include "store/common/requests.h"

static const char *const LOSSES[LOSS_KINDS] = {
    [LOSS_UPLOADS] = "uploads have expired, so this answer may lack some",
    [LOSS_TIMELINES] = "timelines have expired, so this answer lacks them",
    [LOSS_SPANS] = "spans have expired, so this answer lacks them",
    [LOSS_WEIGHTS] = ("single profiles have expired, and sums can't be picked by weight, so this "
                      "answer lacks them"),
    [LOSS_EDGES] = ("single samples have expired, so the range is coarser there: sums of up to an "
                    "hour count whole, at their start"),
    [LOSS_TIMES] = "single samples have expired, so this answer has sums without times",
    [LOSS_LABELS] = "single samples have expired, and their labels with them",
};

void expiries_note(struct expiries *expiries, struct interval extent, enum loss_kind kind)
{
    struct interval *known = &expiries->extents[kind];
    *known = expiries->has[kind] ? interval_join(*known, extent) : extent;
    expiries->has[kind] = true;
}

bool expiries_judge_sums(struct expiries *expiries, struct interval extent, bool lacks_labels,
                         struct interval range, const struct sample_request *request)
{
    if (request_is_weighed(request)) {
        expiries_note(expiries, extent, LOSS_WEIGHTS);
        return false;
    }
    if (!interval_holds(range, extent)) {
        expiries_note(expiries, extent, LOSS_EDGES);
    }
    if (request->keeps_times) {
        expiries_note(expiries, extent, LOSS_TIMES);
    }
    if (lacks_labels && request_needs_labels(request)) {
        expiries_note(expiries, extent, LOSS_LABELS);
    }
    return true;
}

void expiries_warn(const struct expiries *expiries, note_list *warnings)
{
    for (enum loss_kind kind = 0; warnings != NULL && kind < LOSS_KINDS; kind++) {
        if (expiries->has[kind]) {
            notes_add(warnings, "Between %s and %s, %s.",
                      units_format_time(expiries->extents[kind].start).text,
                      units_format_time(expiries->extents[kind].end).text, LOSSES[kind]);
        }
    }
}
