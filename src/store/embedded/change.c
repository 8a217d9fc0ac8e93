#include "store/embedded/change.h"

// An upload goes into the catalog, where a whole group costs one sync. Once compacted, only what
// would waste most of a disk block stays there.
#define FRESH_PAYLOAD_LIMIT ((size_t)256 << 10)
#define PAYLOAD_LIMIT ((size_t)2 << 10)
#define FRESH_PACKING 1 // zstd's levels
#define PACKING 6

bool draft_seal(struct draft *draft, struct embedded *store, const struct cargo *cargo,
                struct error *error)
{
    struct block *block = &draft->block;
    bool is_fresh = block->flags & BLOCK_FRESH;
    block->rows = (int64_t)cargo_rows(cargo);
    if (!cargo_seal(cargo, is_fresh ? FRESH_PACKING : PACKING, &draft->bytes, error)) {
        return false;
    }
    struct text bytes = bytes_text(draft->bytes);
    block->id = atomic_fetch_add(&store->next_id, 1);
    block->kind = cargo->kind;
    block->size = (int64_t)bytes.size;
    block->checksum = block_checksum(bytes);
    if (bytes.size <= (is_fresh ? FRESH_PAYLOAD_LIMIT : PAYLOAD_LIMIT)) {
        return true;
    }
    bool success = disk_put(&store->disk, block->id, bytes, error);
    block->flags |= success ? BLOCK_IN_FILE : 0;
    ARRAY_FREE(draft->bytes);
    return success;
}

void draft_free(struct draft *draft, struct embedded *store)
{
    bool has_file = draft->block.flags & BLOCK_IN_FILE;
    if (has_file && draft->fate == DRAFT_LOOSE) {
        disk_remove(&store->disk, draft->block.id);
    } else if (has_file && draft->fate == DRAFT_ADDED) {
        // A commit whose sync failed may still be found after a crash, until another overwrites it.
        pthread_mutex_lock(&store->lock);
        ARRAY_PUSH(store->graves, (struct grave){draft->block.id, store->commits + 1});
        pthread_mutex_unlock(&store->lock);
    }
    ARRAY_FREE(draft->bytes);
    *draft = (struct draft){0};
}

struct change change_begin(struct embedded *store)
{
    pthread_mutex_lock(&store->change_lock);
    catalog_ask(store->writer, "BEGIN IMMEDIATE");
    return (struct change){.store = store, .catalog = store->writer};
}

static void change_end(struct change *change)
{
    catalog_reset(change->catalog);
    ARRAY_FREE(change->added);
    ARRAY_FREE(change->dropped);
    pthread_mutex_unlock(&change->store->change_lock);
}

void change_abandon(struct change *change)
{
    change->store->series_count = -1;
    change_end(change);
}

// How many pages the connection has written since this was last asked.
static int count_written(struct catalog *catalog)
{
    int pages = 0;
    int unused = 0;
    sqlite3_db_status(catalog->database, SQLITE_DBSTATUS_CACHE_WRITE, &pages, &unused, true);
    return pages;
}

bool change_commit(struct change *change, struct error *error)
{
    struct embedded *store = change->store;
    count_written(change->catalog);
    catalog_ask(change->catalog, "COMMIT");
    if (!catalog_check(change->catalog, error)) {
        change_abandon(change);
        return false;
    }
    ARRAY_EACH (draft, change->added) {
        (*draft)->fate = DRAFT_COMMITTED;
    }
    pthread_mutex_lock(&store->lock);
    store->commits += count_written(change->catalog) > 0;
    store->file_bytes += change->file_bytes;
    ARRAY_EACH (id, change->dropped) {
        ARRAY_PUSH(store->graves, (struct grave){*id, store->commits});
    }
    pthread_mutex_unlock(&store->lock);
    change_end(change);
    return true;
}

void change_add(struct change *change, struct draft *draft)
{
    struct catalog *catalog = change->catalog;
    const struct block *block = &draft->block;
    EXECUTE(catalog, "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", block->id,
            block->place.strand, block->place.level, block->place.hour, block->kind, block->state,
            block->flags, block->extent.start, block->extent.end - 1, block->rows, block->size,
            block->checksum);
    if (block->flags & BLOCK_IN_FILE) {
        change->file_bytes += file_footprint(block->size);
    } else {
        sqlite3_stmt *insert = QUERY(catalog, "INSERT INTO payloads VALUES (?, ?)", block->id);
        catalog_bind(insert, 2, bytes_text(draft->bytes));
        catalog_finish(catalog, insert);
    }
    draft->fate = DRAFT_ADDED;
    ARRAY_PUSH(change->added, draft);
}

static void drop_bytes(struct change *change, const struct block *block, bool keeps_file)
{
    if (!(block->flags & BLOCK_IN_FILE)) {
        EXECUTE(change->catalog, "DELETE FROM payloads WHERE id = ?", block->id);
    } else if (block->state == BLOCK_SOUND) {
        change->file_bytes -= file_footprint(block->size);
        if (!keeps_file) {
            ARRAY_PUSH(change->dropped, block->id);
        }
    }
}

void change_drop(struct change *change, const struct block *block)
{
    if (EXECUTE(change->catalog, "DELETE FROM blocks WHERE id = ?", block->id) > 0) {
        drop_bytes(change, block, false);
    }
}

void change_mark(struct change *change, const struct block *block, enum block_state state)
{
    if (EXECUTE(change->catalog, "UPDATE blocks SET state = ?1 WHERE id = ?2 AND state != ?1",
                state, block->id) > 0) {
        drop_bytes(change, block, state == BLOCK_LOST);
    }
}

void change_drop_rollup(struct change *change, struct place place)
{
    block_list rollups = blocks_list(change->catalog, place.strand, place.level,
                                     (struct interval){place.hour, place.hour + 1});
    ARRAY_EACH (rollup, rollups) {
        change_drop(change, rollup);
    }
    ARRAY_FREE(rollups);
}

void change_outdate(struct change *change, int64_t strand, int64_t hour)
{
    for (int level = 1; level <= TOP_LEVEL; level++) {
        struct place place = {strand, level, level_bucket(level, hour)};
        EXECUTE(change->catalog, "DELETE FROM tallies WHERE strand = ? AND level = ? AND hour = ?",
                strand, level, place.hour);
        change_drop_rollup(change, place);
    }
}

static id_list take_unneeded(struct embedded *store)
{
    id_list unneeded = {0};
    pthread_mutex_lock(&store->lock);
    int64_t oldest = store->commits;
    ARRAY_EACH (snapshot, store->snapshots) {
        oldest = MINIMUM(oldest, *snapshot);
    }
    size_t kept = 0;
    ARRAY_EACH (grave, store->graves) {
        if (grave->commit <= oldest) {
            ARRAY_PUSH(unneeded, grave->id);
        } else {
            store->graves.items[kept++] = *grave;
        }
    }
    store->graves.count = kept;
    pthread_mutex_unlock(&store->lock);
    return unneeded;
}

void graves_sweep(struct embedded *store)
{
    if (!disk_try_exclude(&store->disk)) {
        return;
    }
    id_list unneeded = take_unneeded(store);
    disk_release(&store->disk);
    ARRAY_EACH (id, unneeded) {
        disk_remove(&store->disk, *id);
    }
    ARRAY_FREE(unneeded);
}
