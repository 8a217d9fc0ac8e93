// What an answer lacks because of retention. However much has expired, each kind of loss gets one
// warning.
#pragma once

#include "store/common/times.h"
#include "store/store.h"

enum loss_kind {
    LOSS_UPLOADS,
    LOSS_TIMELINES,
    LOSS_SPANS,
    LOSS_WEIGHTS,
    LOSS_EDGES,
    LOSS_TIMES,
    LOSS_LABELS,
    LOSS_KINDS,
};

// All zeroes is none.
struct expiries {
    bool has[LOSS_KINDS];
    struct interval extents[LOSS_KINDS];
};

void expiries_note(struct expiries *expiries, struct interval extent, enum loss_kind kind);

// For sums whose single samples have expired. Returns whether they are still of use.
bool expiries_judge_sums(struct expiries *expiries, struct interval extent, bool lacks_labels,
                         struct interval range, const struct sample_request *request);

void expiries_warn(const struct expiries *expiries, note_list *warnings); // which may be NULL
