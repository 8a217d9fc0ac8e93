#include "store/common/totals.h"
#include "store/embedded/tally.h"

struct totals_read {
    struct snapshot snapshot;
    struct totaller totaller;

    size_t place; // of the type, in the strand being read
    int64_t factor;
};

static void add_tally(void *context, const struct tally *tally)
{
    struct totals_read *read = context;
    struct total total = {read->snapshot.lineage->hash, tally->first, tally->length,
                          (uint64_t)tally->profiles, tally->totals[read->place]};
    totaller_add(&read->totaller, total, read->factor);
}

static bool add_series(void *context)
{
    struct totals_read *read = context;
    struct snapshot *snapshot = &read->snapshot;
    bool success = true;
    ARRAY_EACH (strand, snapshot->lineage->strands) {
        read->place = strand_find_type(strand, read->totaller.type);
        read->factor =
            lineage_find_factor(snapshot->lineage, strand, read->place, snapshot->read.warnings);
        struct tally_walk walk = {snapshot,  strand, snapshot->read.range, read->totaller.step,
                                  add_tally, read};
        success = success && (read->factor == 0 || tally_walk(&walk, TOP_LEVEL));
    }
    return success;
}

bool embedded_list_totals(struct store *store, const struct store_read *read, const char *type,
                          int64_t step, total_list *list, struct error *error)
{
    struct totals_read totals = {.totaller = {.type = type, .step = MAXIMUM(step, 0)}};
    bool success = snapshot_begin(&totals.snapshot, embedded_of(store), read, error) &&
                   snapshot_each_series(&totals.snapshot, add_series, &totals);
    return totaller_finish(&totals.totaller, snapshot_end(&totals.snapshot, success), list, error);
}
