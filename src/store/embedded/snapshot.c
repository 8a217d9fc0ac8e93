#include "store/embedded/snapshot.h"

#define IDLE_READER_LIMIT 4
#define NAMED_DAMAGE_LIMIT 20
#define SUSPECT_LIMIT 1024 // a later read finds any others again

bool snapshot_begin(struct snapshot *snapshot, struct embedded *store,
                    const struct store_read *read, struct error *error)
{
    *snapshot = (struct snapshot){.store = store, .error = error};
    if (read != NULL) {
        snapshot->read = *read;
        snapshot->read.range = interval_storable(read->range);
    }
    pthread_mutex_lock(&store->lock);
    snapshot->commits = store->commits;
    store->reads += read != NULL && read->progress != &store->upkeep_progress;
    ARRAY_PUSH(store->snapshots, store->commits);
    if (store->idle_readers.count > 0) {
        snapshot->catalog = store->idle_readers.items[--store->idle_readers.count];
    }
    pthread_mutex_unlock(&store->lock);
    if (snapshot->catalog == NULL) {
        snapshot->catalog = catalog_open_reader(store->disk.folder, error);
    }
    if (snapshot->catalog == NULL) {
        return error_mark(error, ERROR_UNAVAILABLE);
    }
    catalog_ask(snapshot->catalog, "BEGIN");
    return progress_check(snapshot->read.progress, error);
}

static void warn_of_losses(struct snapshot *snapshot)
{
    expiries_warn(&snapshot->expiries, snapshot->read.warnings);
    if (snapshot->damaged > NAMED_DAMAGE_LIMIT) {
        notes_add(snapshot->read.warnings,
                  "It lacks %zu more damaged segments; `corecast store check` lists them.",
                  snapshot->damaged - NAMED_DAMAGE_LIMIT);
    }
}

bool snapshot_end(struct snapshot *snapshot, bool success)
{
    struct embedded *store = snapshot->store;
    struct catalog *catalog = snapshot->catalog;
    warn_of_losses(snapshot);
    if (catalog != NULL) {
        success = catalog_check(catalog, snapshot->error) && success;
        catalog_reset(catalog);
    }
    pthread_mutex_lock(&store->lock);
    ARRAY_EACH (open, store->snapshots) {
        if (*open == snapshot->commits) {
            *open = store->snapshots.items[--store->snapshots.count];
            break;
        }
    }
    if (catalog != NULL && store->idle_readers.count < IDLE_READER_LIMIT) {
        ARRAY_PUSH(store->idle_readers, catalog);
        catalog = NULL;
    }
    pthread_mutex_unlock(&store->lock);
    catalog_close(catalog);
    return success;
}

static bool visit_series(struct snapshot *snapshot, int64_t hash, bool (*visit)(void *context),
                         void *context)
{
    int64_t id = FETCH(snapshot->catalog, "SELECT id FROM series WHERE hash = ?", hash);
    struct lineage lineage;
    snapshot->lineage = &lineage;
    bool success = !lineage_load(&lineage, snapshot->catalog, id) || visit(context);
    if (interval_meets(snapshot->read.range, lineage.gone)) {
        expiries_note(&snapshot->expiries, interval_clip(lineage.gone, snapshot->read.range),
                      LOSS_UPLOADS);
    }
    snapshot->lineage = NULL;
    lineage_free(&lineage);
    return success;
}

bool snapshot_each_series(struct snapshot *snapshot, bool (*visit)(void *context), void *context)
{
    const series_id_list *wanted = &snapshot->read.series;
    struct intern_table seen = {0};
    bool success = true;
    for (size_t index = 0; success && index < wanted->count; index++) {
        int64_t hash = (int64_t)wanted->items[index];
        size_t known = seen.entries.count;
        if (intern_add(&seen, &hash, sizeof hash) < known) {
            continue;
        }
        progress_report(snapshot->read.progress, "reading", (double)index / (double)wanted->count);
        success = visit_series(snapshot, hash, visit, context) &&
                  progress_check(snapshot->read.progress, snapshot->error);
    }
    intern_free(&seen);
    return success;
}

block_list snapshot_list_leaves(struct snapshot *snapshot, const struct strand *strand,
                                struct interval range)
{
    struct interval hours = hours_of(lineage_starts(snapshot->lineage, range));
    block_list blocks = blocks_list(snapshot->catalog, strand->id, 0, hours);
    size_t kept = 0;
    ARRAY_EACH (block, blocks) {
        if (interval_meets(range, block->extent)) {
            blocks.items[kept++] = *block;
        }
    }
    blocks.count = kept;
    return blocks;
}

void snapshot_warn_damaged(struct snapshot *snapshot, const struct block *block)
{
    static const char *const contents[KIND_COUNT] = {"samples", "samples", "timelines", "spans"};
    if (snapshot->read.warnings != NULL && ++snapshot->damaged <= NAMED_DAMAGE_LIMIT) {
        notes_add(snapshot->read.warnings,
                  "The store's %s is damaged, so this answer lacks %s of %s between %s and %s.",
                  block_name(block).text, contents[block->kind], snapshot->lineage->name,
                  units_format_time(block->extent.start).text,
                  units_format_time(block->extent.end).text);
    }
}

static void report_suspect(struct embedded *store, const struct block *block)
{
    pthread_mutex_lock(&store->lock);
    if (store->suspects.count < SUSPECT_LIMIT) {
        ARRAY_PUSH(store->suspects, *block);
    }
    pthread_mutex_unlock(&store->lock);
}

static enum load load_sound(struct snapshot *snapshot, const struct block *block,
                            struct dictionary *dictionary, struct bundle *bundle)
{
    byte_list bytes = {0};
    enum load load = LOAD_FAILED;
    if (progress_check(snapshot->read.progress, snapshot->error) &&
        block_fetch(block, snapshot->catalog, &snapshot->store->disk, &bytes, snapshot->error)) {
        load = block_open(block, lineage_find_strand(snapshot->lineage, block->place.strand),
                          bytes_text(bytes), dictionary, bundle, snapshot->error);
    }
    // Uploads whose bytes are still as they were written are never given up: the fault may pass.
    if (load == LOAD_MISSING && (bytes.count == 0 || block->place.level > 0)) {
        report_suspect(snapshot->store, block);
    }
    ARRAY_FREE(bytes);
    return load;
}

enum load snapshot_load(struct snapshot *snapshot, const struct block *block,
                        struct dictionary *dictionary, struct bundle *bundle)
{
    *bundle = (struct bundle){0};
    if (block->state == BLOCK_EXPIRED) {
        expiries_note(&snapshot->expiries, block->extent,
                      block->kind == KIND_SPANS ? LOSS_SPANS : LOSS_TIMELINES);
        return LOAD_MISSING;
    }
    enum load load = block->state == BLOCK_SOUND ? load_sound(snapshot, block, dictionary, bundle)
                                                 : LOAD_MISSING;
    if (load == LOAD_MISSING && block->place.level == 0) {
        snapshot_warn_damaged(snapshot, block);
    }
    return load;
}
