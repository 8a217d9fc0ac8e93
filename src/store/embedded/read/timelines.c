#include "store/common/timeline_builder.h"
#include "store/embedded/snapshot.h"

struct timelines_read {
    struct snapshot snapshot;
    struct timeline_builder builder;
};

static bool add_profiles(struct timelines_read *read, const struct bundle *bundle)
{
    struct listing listing = listing_open(&bundle->segment);
    portion_list portions = portions_of_bundle(bundle, &listing);
    bool success = true;
    ARRAY_EACH (portion, portions) {
        success =
            success && timeline_builder_add_profile(&read->builder, portion, read->snapshot.error);
    }
    ARRAY_FREE(portions);
    listing_close(&listing);
    return success;
}

static bool add_block(struct timelines_read *read, const struct block *block)
{
    if (block->kind == KIND_SUMS) {
        expiries_note(&read->snapshot.expiries, block->extent, LOSS_TIMELINES);
        return true;
    }
    struct bundle bundle;
    enum load load =
        snapshot_load(&read->snapshot, block, &read->builder.profile->dictionary, &bundle);
    if (load == LOAD_DONE && block->kind == KIND_SCHEDULE) {
        timeline_builder_add_schedules(&read->builder, &bundle);
    } else if (load == LOAD_DONE && !add_profiles(read, &bundle)) {
        load = LOAD_FAILED;
    }
    bundle_free(&bundle);
    return load != LOAD_FAILED;
}

static bool add_strand(struct timelines_read *read)
{
    block_list blocks =
        snapshot_list_leaves(&read->snapshot, read->builder.strand, read->snapshot.read.range);
    bool success = true;
    ARRAY_EACH (block, blocks) {
        success = success && (block->kind != KIND_SCHEDULE || add_block(read, block));
    }
    ARRAY_EACH (block, blocks) {
        success = success && (block->kind > KIND_SUMS || add_block(read, block));
    }
    ARRAY_FREE(blocks);
    timeline_builder_drop_borrowers(&read->builder);
    return success;
}

static bool add_series(void *context)
{
    struct timelines_read *read = context;
    const struct lineage *lineage = read->snapshot.lineage;
    read->builder.lineage = lineage;
    bool success = true;
    ARRAY_EACH (strand, lineage->strands) {
        read->builder.strand = strand;
        success = success && (!lineage->has_timelines || add_strand(read));
    }
    timeline_builder_end_series(&read->builder, read->snapshot.read.warnings);
    return success;
}

bool embedded_read_timelines(struct store *store, const struct store_read *read,
                             struct profile *profile, struct error *error)
{
    struct timelines_read timelines = {
        .builder = {.profile = profile, .range = interval_storable(read->range)}};
    bool success = snapshot_begin(&timelines.snapshot, embedded_of(store), read, error) &&
                   snapshot_each_series(&timelines.snapshot, add_series, &timelines);
    return snapshot_end(&timelines.snapshot, success);
}
