// Gathers a list of totals from pieces that come in any order.
#pragma once

#include "store/store.h"

struct totaller {
    const char *type;
    int64_t step;
    total_list pieces;
    bool overflowed;
};

// `factor` brings the piece's value to the unit that its series lists.
void totaller_add(struct totaller *totaller, struct total piece, int64_t factor);

// Fills the list, and frees the pieces. It fails if `success` is false, or if a sum overflowed.
bool totaller_finish(struct totaller *totaller, bool success, total_list *list,
                     struct error *error);
