// Series and stretches, which the catalog answers for alone.
#include "store/embedded/snapshot.h"
#include "store/embedded/stretch_bytes.h"

// With the range as ?4 and ?5, and lineage_starts() as ?2 and ?3.
#define UPLOADS_IN_RANGE                                                                           \
    " FROM uploads WHERE series = ?1 AND start >= ?2 AND start < ?3 AND start - early < ?5"        \
    " AND start + span + late >= ?4"

static struct interval find_extent(struct catalog *catalog, const struct lineage *lineage)
{
    int64_t earliest =
        FETCH(catalog, "SELECT min(start) FROM uploads WHERE series = ?", lineage->id);
    int64_t latest = FETCH(catalog, "SELECT max(start) FROM uploads WHERE series = ?", lineage->id);
    return (struct interval){
        FETCH(catalog,
              "SELECT min(start - early) FROM uploads WHERE series = ?1 AND start <= ?2 + ?3",
              lineage->id, earliest, lineage->early),
        FETCH(catalog,
              "SELECT max(start + span + late + 1) FROM uploads WHERE series = ?1"
              " AND start >= ?2 - ?3",
              lineage->id, latest, lineage->late),
    };
}

static byte_list find_facets(struct catalog *catalog, int64_t id)
{
    byte_list facets = {0};
    sqlite3_stmt *row = QUERY(catalog, "SELECT facets FROM strands WHERE series = ?", id);
    while (catalog_next(catalog, row)) {
        byte_list merged = {0};
        facets_merge(bytes_text(facets), row_bytes(row, 0), &merged);
        ARRAY_FREE(facets);
        facets = merged;
    }
    return facets;
}

static void add_series(struct snapshot *snapshot, const struct lineage *lineage, series_list *list)
{
    struct interval range = snapshot->read.range;
    struct interval starts = lineage_starts(lineage, range);
    if (range.start == range.end ||
        !FETCH(snapshot->catalog, "SELECT 1" UPLOADS_IN_RANGE " ORDER BY start DESC", lineage->id,
               starts.start, starts.end, range.start, range.end)) {
        return;
    }
    byte_list facets = find_facets(snapshot->catalog, lineage->id);
    struct interval extent = find_extent(snapshot->catalog, lineage);
    ARRAY_PUSH(*list, lineage_describe(lineage, extent, bytes_text(facets)));
    ARRAY_FREE(facets);
}

static bool list_series(struct snapshot *snapshot, const char *service, series_list *list)
{
    struct catalog *catalog = snapshot->catalog;
    // The stored labels sort as their names and values do in turn.
    sqlite3_stmt *row =
        catalog_query(catalog,
                      service != NULL ? "SELECT id FROM series WHERE service IS ? ORDER BY labels"
                                      : "SELECT id FROM series ORDER BY labels",
                      NULL, 0);
    if (service != NULL) {
        catalog_bind(row, 1, text_of(service));
    }
    bool success = true;
    while (success && catalog_next(catalog, row)) {
        struct lineage lineage;
        if (lineage_load(&lineage, catalog, row_number(row, 0))) {
            add_series(snapshot, &lineage, list);
        }
        lineage_free(&lineage);
        success = progress_check(snapshot->read.progress, snapshot->error);
    }
    return success;
}

bool embedded_list_series(struct store *store, const struct store_read *read, const char *service,
                          series_list *list, struct error *error)
{
    struct snapshot snapshot;
    bool success = snapshot_begin(&snapshot, embedded_of(store), read, error) &&
                   list_series(&snapshot, service, list);
    return snapshot_end(&snapshot, success);
}

struct stretch_read {
    struct snapshot snapshot;
    stretch_list *list;
};

static void warn_of_missing_stretches(struct snapshot *snapshot, const struct strand *strand)
{
    block_list blocks = snapshot_list_leaves(snapshot, strand, snapshot->read.range);
    ARRAY_EACH (block, blocks) {
        if (block->kind == KIND_SUMS) {
            expiries_note(&snapshot->expiries, block->extent, LOSS_TIMELINES);
        } else if (block->kind != KIND_SPANS && block->state == BLOCK_LOST) {
            snapshot_warn_damaged(snapshot, block);
        }
    }
    ARRAY_FREE(blocks);
}

static bool add_stretches(void *context)
{
    struct stretch_read *read = context;
    struct catalog *catalog = read->snapshot.catalog;
    const struct lineage *lineage = read->snapshot.lineage;
    struct interval range = read->snapshot.read.range;
    struct interval starts = lineage_starts(lineage, range);
    if (!lineage->has_timelines || range.start == range.end) {
        return true;
    }
    sqlite3_stmt *row = QUERY(catalog,
                              "SELECT start, start + span, stretch, totals" UPLOADS_IN_RANGE
                              " AND stretch NOT NULL AND start < ?5 AND start + max(span, 1) > ?4",
                              lineage->id, starts.start, starts.end, range.start, range.end);
    while (catalog_next(catalog, row)) {
        int64_t numbers[STRETCH_NUMBERS];
        stretch_unpack(catalog, row_bytes(row, 2), row_bytes(row, 3), numbers);
        struct interval interval = {row_number(row, 0), row_number(row, 1)};
        ARRAY_PUSH(*read->list, stretch_of(lineage->hash, interval, numbers));
    }
    ARRAY_EACH (strand, lineage->strands) {
        warn_of_missing_stretches(&read->snapshot, strand);
    }
    return true;
}

bool embedded_list_stretches(struct store *store, const struct store_read *read, stretch_list *list,
                             struct error *error)
{
    struct stretch_read stretches = {.list = list};
    bool success = snapshot_begin(&stretches.snapshot, embedded_of(store), read, error) &&
                   snapshot_each_series(&stretches.snapshot, add_stretches, &stretches);
    stretches_sort(list);
    return snapshot_end(&stretches.snapshot, success);
}
