#include "range/scope/span_walk.h"

#include "range/steps.h"

// Slices grow and shrink to hold about this many.
#define SLICE_SPANS 100000
#define FIRST_SLICE (10 * SECOND)
#define LONGEST_SLICE (6 * HOUR)

static bool slice_visit(const struct scope *scope, uint64_t series, struct interval slice,
                        struct span_visitor *visitor, size_t *count, struct error *error)
{
    struct store_read read = scope->read;
    read.range = slice;
    read.omits_parents = true;
    read.series = (series_id_list){&series, 1, 1};
    struct profile *profile = profile_new();
    bool good = progress_check(read.progress, error) &&
                store_read_spans(scope->store, &read, profile, error);
    ARRAY_EACH (span, profile->spans.spans) {
        if (good && span->start >= slice.start && span->start < slice.end) {
            visitor->visit(visitor->context, profile, span);
            visitor->visited++;
        }
    }
    *count = profile->spans.spans.count;
    profile_free(profile);
    return good;
}

bool span_walk(const struct scope *scope, const struct series *series, struct interval range,
               struct span_visitor *visitor, struct error *error)
{
    int64_t start = MAXIMUM(range.start, series->extent.start);
    // A span of no length may start at the very end of its series.
    int64_t end = series->extent.end < range.end ? series->extent.end + 1 : range.end;
    int64_t length = FIRST_SLICE;
    while (start < end && visitor->visited <= visitor->limit) {
        struct interval slice = {start, start + MINIMUM(length, end - start)};
        size_t count = 0;
        if (!slice_visit(scope, series->id, slice, visitor, &count, error)) {
            return false;
        }
        length = count > SLICE_SPANS ? length / 2 : length * 2;
        length = CLAMP(length, SECOND, LONGEST_SLICE);
        start = slice.end;
    }
    return true;
}
