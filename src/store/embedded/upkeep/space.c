// The catalog's share of the disk.
#include "store/embedded/upkeep/upkeep.h"

static int64_t ask_bytes(struct embedded *store, const char *pragma)
{
    pthread_mutex_lock(&store->change_lock);
    int64_t bytes = catalog_count_bytes(store->writer, pragma);
    catalog_reset(store->writer);
    pthread_mutex_unlock(&store->change_lock);
    return bytes;
}

int64_t space_used(struct embedded *store)
{
    int64_t used =
        ask_bytes(store, "PRAGMA page_count") - ask_bytes(store, "PRAGMA freelist_count");
    pthread_mutex_lock(&store->lock);
    used += store->file_bytes;
    pthread_mutex_unlock(&store->lock);
    return used;
}

// In small steps, so that uploads go on between them, and the log needs little room.
bool space_reclaim(struct embedded *store, int64_t slack, struct error *error)
{
    int64_t before = INT64_MAX;
    int64_t unused = ask_bytes(store, "PRAGMA freelist_count");
    while (unused > slack && unused < before) {
        struct change change = change_begin(store);
        catalog_run(change.catalog, "PRAGMA incremental_vacuum(512)");
        if (!change_commit(&change, error)) {
            return false;
        }
        before = unused;
        unused = ask_bytes(store, "PRAGMA freelist_count");
    }
    return true;
}

void space_trim_log(struct embedded *store, int wait_milliseconds)
{
    sqlite3 *database = store->writer->database;
    pthread_mutex_lock(&store->change_lock);
    sqlite3_busy_timeout(database, wait_milliseconds);
    sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(database, CATALOG_BUSY_MILLISECONDS);
    pthread_mutex_unlock(&store->change_lock);
}
