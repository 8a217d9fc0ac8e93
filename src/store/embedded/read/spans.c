#include "store/common/span_picker.h"
#include "store/embedded/snapshot.h"

struct spans_read {
    struct snapshot snapshot;
    struct span_picker picker;
};

static bool add_block(struct spans_read *read, const struct block *block)
{
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct bundle bundle;
    enum load load = snapshot_load(&read->snapshot, block, &dictionary, &bundle);
    if (load == LOAD_DONE) {
        span_picker_add(&read->picker, read->snapshot.lineage->hash, &bundle, &dictionary);
    }
    bundle_free(&bundle);
    dictionary_free(&dictionary);
    return load != LOAD_FAILED;
}

static bool add_series(void *context)
{
    struct spans_read *read = context;
    const struct lineage *lineage = read->snapshot.lineage;
    struct interval range = read->picker.seeks_parents ? read->picker.searched : read->picker.range;
    bool success = true;
    for (size_t index = 0; lineage->has_spans && index < lineage->strands.count; index++) {
        block_list blocks =
            snapshot_list_leaves(&read->snapshot, &lineage->strands.items[index], range);
        ARRAY_EACH (block, blocks) {
            success = success && (block->kind != KIND_SPANS || add_block(read, block));
        }
        ARRAY_FREE(blocks);
    }
    return success;
}

static bool add_parents(struct spans_read *read)
{
    struct snapshot *snapshot = &read->snapshot;
    series_id_list all = {0};
    sqlite3_stmt *row =
        catalog_query(snapshot->catalog, "SELECT hash FROM series WHERE has_spans", NULL, 0);
    while (catalog_next(snapshot->catalog, row)) {
        ARRAY_PUSH(all, (uint64_t)row_number(row, 0));
    }
    snapshot->read.series = all;
    bool success = snapshot_each_series(snapshot, add_series, read);
    ARRAY_FREE(all);
    return success;
}

bool embedded_read_spans(struct store *store, const struct store_read *read,
                         struct profile *profile, struct error *error)
{
    struct spans_read spans = {.picker = span_picker_begin(profile, read)};
    bool success = snapshot_begin(&spans.snapshot, embedded_of(store), read, error) &&
                   snapshot_each_series(&spans.snapshot, add_series, &spans);
    if (success && !read->omits_parents && span_picker_seek_parents(&spans.picker)) {
        success = add_parents(&spans);
    }
    span_picker_free(&spans.picker);
    return snapshot_end(&spans.snapshot, success);
}
