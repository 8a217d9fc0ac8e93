// Reads the spans of a long range a slice at a time, so that memory doesn't follow its length.
#pragma once

#include "range/scope/scope.h"

struct span_visitor {
    // Called once for each span that starts in the range. The profile lives only during the call.
    void (*visit)(void *context, const struct profile *profile, const struct span *span);
    void *context;
    uint64_t limit;   // of spans, over all walks
    uint64_t visited; // so far
};

// Walks one series of the scope. It stops early once `visited` is past the limit.
bool span_walk(const struct scope *scope, const struct series *series, struct interval range,
               struct span_visitor *visitor, struct error *error);
