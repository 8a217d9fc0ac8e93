// Opening, recovery and closing.
#include "store/common/limits.h"
#include "store/embedded/change.h"
#include "store/embedded/chores.h"
#include "store/embedded/snapshot.h"
#include "store/embedded/upkeep/upkeep.h"

void embedded_log(const struct embedded *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = memory_format_list(format, arguments);
    va_end(arguments);
    if (store->options.log != NULL) {
        store->options.log(line);
    }
    free(line);
}

void embedded_count(struct embedded *store, int64_t *counter, int64_t added)
{
    pthread_mutex_lock(&store->lock);
    *counter += added;
    pthread_mutex_unlock(&store->lock);
}

static void list_catalog_metrics(struct embedded *store, store_metric_list *list)
{
    struct snapshot snapshot;
    struct error error;
    int64_t series = 0;
    int64_t chores = 0;
    bool success = snapshot_begin(&snapshot, store, NULL, &error);
    if (success) {
        series = catalog_ask(snapshot.catalog, "SELECT count(*) FROM series");
        chores = chores_count_waiting(snapshot.catalog, store->options.clock());
    }
    if (snapshot_end(&snapshot, success)) {
        ARRAY_PUSH(*list, (struct store_metric){"corecast_store_series", "Series in the store.",
                                                (double)series});
        ARRAY_PUSH(*list, (struct store_metric){"corecast_store_pending_compactions",
                                                "Merges and rollups that wait.", (double)chores});
    }
}

static void embedded_list_metrics(struct store *base, store_metric_list *list)
{
    struct embedded *store = embedded_of(base);
    int64_t catalog_bytes = disk_file_size(&store->disk, CATALOG_NAME) +
                            disk_file_size(&store->disk, CATALOG_NAME "-wal");
    pthread_mutex_lock(&store->lock);
    const struct store_metric metrics[] = {
        {"corecast_store_bytes", "Size of the catalog and the segments.",
         (double)(catalog_bytes + store->file_bytes)},
        {"corecast_store_compactions_total", "Merges and rollups done.",
         (double)store->counts.compactions},
        {"corecast_store_failed_upkeep_total", "Rounds of compaction and retention that failed.",
         (double)store->counts.failed_upkeep},
        {"corecast_store_damaged_segments_total", "Segments set aside as damaged.",
         (double)store->counts.damaged},
        {"corecast_store_evictions_total", "Hours of a series cut short by the limit on size.",
         (double)store->counts.evicted_hours},
    };
    pthread_mutex_unlock(&store->lock);
    ARRAY_APPEND(*list, metrics, COUNT_OF(metrics));
    commit_queue_list_metrics(&store->queue, list);
    list_catalog_metrics(store, list);
}

static void embedded_close(struct store *base)
{
    struct embedded *store = embedded_of(base);
    upkeep_stop(store);
    if (store->writer != NULL) {
        graves_sweep(store);
    }
    ARRAY_EACH (reader, store->idle_readers) {
        catalog_close(*reader);
    }
    catalog_close(store->writer);
    disk_close(&store->disk);
    ARRAY_FREE(store->idle_readers);
    ARRAY_FREE(store->snapshots);
    ARRAY_FREE(store->graves);
    ARRAY_FREE(store->suspects);
    free(store);
}

static const struct store_backend BACKEND = {
    .write = embedded_write,
    .list_series = embedded_list_series,
    .stream_samples = embedded_stream_samples,
    .list_totals = embedded_list_totals,
    .list_stretches = embedded_list_stretches,
    .read_timelines = embedded_read_timelines,
    .read_spans = embedded_read_spans,
    .list_metrics = embedded_list_metrics,
    .close = embedded_close,
};

// A file that the catalog doesn't know was never committed, or was dropped just before a crash.
// One that it has as lost was put back by hand, and gets another chance.
static void recover_file(void *context, int64_t id)
{
    struct embedded *store = context;
    struct catalog *catalog = store->writer;
    sqlite3_stmt *row = QUERY(catalog, "SELECT state, size FROM blocks WHERE id = ?", id);
    bool is_known = catalog_next(catalog, row);
    int64_t state = is_known ? row_number(row, 0) : BLOCK_EXPIRED;
    if (state == BLOCK_EXPIRED) {
        ARRAY_PUSH(store->graves, (struct grave){id, 0});
    } else {
        store->file_bytes += file_footprint(row_number(row, 1));
    }
    sqlite3_reset(row);
    if (state == BLOCK_LOST) {
        EXECUTE(catalog, "UPDATE blocks SET state = ? WHERE id = ?", BLOCK_SOUND, id);
    }
    store->next_id = MAXIMUM(store->next_id, id + 1);
}

static bool recover(struct embedded *store, struct error *error)
{
    struct change change = change_begin(store);
    // Counting from the clock keeps a number from being used again, even after a restore.
    int64_t highest = catalog_ask(change.catalog, "SELECT max(id) FROM blocks");
    store->next_id = MAXIMUM(highest + 1, calendar_now() / MICROSECOND);
    bool is_listed = disk_list(&store->disk, true, recover_file, store, error);
    if (!change_commit(&change, error) || !is_listed) {
        store->graves.count = 0;
        return false;
    }
    graves_sweep(store);
    return true;
}

static struct embedded_options fill_defaults(struct embedded_options options)
{
    limits_fill_retention(&options.retention, &options.timeline_retention);
    limits_fill_series(&options.series_limit);
    options.clock = options.clock != NULL ? options.clock : calendar_now;
    return options;
}

struct store *embedded_open(const struct embedded_options *options, struct error *error)
{
    struct embedded *store = NEW(struct embedded, 1);
    *store = (struct embedded){
        .store = {&BACKEND},
        .options = fill_defaults(*options),
        .queue = COMMIT_QUEUE_EMPTY,
        .change_lock = PTHREAD_MUTEX_INITIALIZER,
        .series_count = -1,
        .upkeep_lock = PTHREAD_MUTEX_INITIALIZER,
        .keeper = WORKER_IDLE,
        .upkeep_progress = {.cancelled = &store->keeper.closing},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .upkeep_stepped = PTHREAD_COND_INITIALIZER,
    };
    if (disk_open_locked(&store->disk, options->folder, error)) {
        store->disk.fault = options->fault;
        store->writer = catalog_open_writer(&store->disk, error);
    }
    if (store->writer == NULL || !recover(store, error) || !upkeep_start(store, error)) {
        embedded_close(&store->store);
        return NULL;
    }
    return &store->store;
}
