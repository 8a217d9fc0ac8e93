// Each caller encodes its own uploads. A whole group of them is then filed in one transaction.
#include "store/common/limits.h"
#include "store/embedded/chores.h"
#include "store/embedded/parcel.h"

#define LONGEST_PAUSE (200 * MILLISECOND)

struct delivery {
    struct writer writer;
    ARRAY(struct parcel) parcels;
};

// Where a parcel belongs. An id is 0 while there is no such row.
struct address {
    int64_t series;
    int64_t strand;
    byte_list facets; // empty unless they grow
};

static bool find_series(struct change *change, const struct parcel *parcel, struct address *address,
                        struct error *error)
{
    struct embedded *store = change->store;
    struct catalog *catalog = change->catalog;
    sqlite3_stmt *row = QUERY(catalog, "SELECT id, labels FROM series WHERE hash = ?",
                              (int64_t)labels_hash(&parcel->manifest.upload->labels));
    if (catalog_next(catalog, row)) {
        address->series = row_number(row, 0);
        bool is_same = text_same(row_bytes(row, 1), bytes_text(parcel->manifest.labels));
        sqlite3_reset(row);
        return is_same || error_set(error, "Add a label, or change one.",
                                    "the labels have the same hash as another series'");
    }
    if (store->series_count < 0) {
        store->series_count = catalog_ask(catalog, "SELECT count(*) FROM series");
    }
    return (size_t)store->series_count < store->options.series_limit ||
           limits_refuse_series(store->options.series_limit, error);
}

static bool grow_facets(struct text known, const struct parcel *parcel, struct address *address,
                        struct error *error)
{
    struct text added = bytes_text(parcel->manifest.facets);
    if (added.size == 0 || text_same(known, added)) {
        return true;
    }
    bool fits = facets_merge(known, added, &address->facets);
    if (text_same(known, bytes_text(address->facets))) {
        address->facets.count = 0;
    }
    return fits || facets_refuse(error);
}

static bool find_strand(struct catalog *catalog, const struct parcel *parcel,
                        struct address *address, struct error *error)
{
    sqlite3_stmt *row = QUERY(
        catalog, "SELECT id, facets FROM strands WHERE series = ? AND shape = ?", address->series);
    catalog_bind(row, 2, bytes_text(parcel->manifest.shape));
    if (catalog_next(catalog, row)) {
        address->strand = row_number(row, 0);
        bool success = grow_facets(row_bytes(row, 1), parcel, address, error);
        sqlite3_reset(row);
        return success;
    }
    if (FETCH(catalog, "SELECT count(*) FROM strands WHERE series = ?", address->series) >=
        SHAPE_LIMIT) {
        return limits_refuse_shape(error);
    }
    return grow_facets(text_of(""), parcel, address, error);
}

static void make_address(struct change *change, const struct parcel *parcel,
                         struct address *address)
{
    struct catalog *catalog = change->catalog;
    const label_set *labels = &parcel->manifest.upload->labels;
    if (address->series == 0) {
        sqlite3_stmt *insert =
            QUERY(catalog, "INSERT INTO series VALUES (NULL, ?, 0, 0, 0, 0, ?, ?)",
                  (int64_t)labels_hash(labels));
        catalog_bind(insert, 2, text_of(labels_get(labels, LABEL_SERVICE)));
        catalog_bind(insert, 3, bytes_text(parcel->manifest.labels));
        change->store->series_count += catalog_finish(catalog, insert);
        address->series = sqlite3_last_insert_rowid(catalog->database);
    }
    if (address->strand == 0) {
        sqlite3_stmt *insert =
            QUERY(catalog, "INSERT INTO strands VALUES (NULL, ?, ?, NULL)", address->series);
        catalog_bind(insert, 2, bytes_text(parcel->manifest.shape));
        catalog_finish(catalog, insert);
        address->strand = sqlite3_last_insert_rowid(catalog->database);
    }
    if (address->facets.count > 0) {
        sqlite3_stmt *update =
            QUERY(catalog, "UPDATE strands SET facets = ?2 WHERE id = ?1", address->strand);
        catalog_bind(update, 2, bytes_text(address->facets));
        catalog_finish(catalog, update);
    }
}

static void insert_parcel(struct change *change, struct parcel *parcel,
                          const struct address *address)
{
    struct catalog *catalog = change->catalog;
    struct interval interval = parcel->manifest.upload->interval;
    int64_t early = interval.start - parcel->manifest.extent.start;
    int64_t last = parcel->manifest.extent.end - 1;
    sqlite3_stmt *insert =
        QUERY(catalog, "INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", address->series,
              interval.start, parcel->manifest.key, address->strand, interval.end - interval.start,
              parcel->manifest.parts[KIND_SAMPLES].gaps, early, last - interval.end);
    catalog_bind(insert, 9, bytes_text(parcel->totals));
    catalog_bind(insert, 10, bytes_text(parcel->stretch));
    catalog_finish(catalog, insert);
    EXECUTE(catalog,
            "UPDATE series SET early = max(early, ?2), late = max(late, ?3),"
            " has_timelines = max(has_timelines, ?4), has_spans = max(has_spans, ?5) WHERE id = ?1"
            " AND (early < ?2 OR late < ?3 OR has_timelines < ?4 OR has_spans < ?5)",
            address->series, early, last - interval.start, parcel->stretch.count > 0,
            parcel->drafts[KIND_SPANS].block.id != 0);

    int64_t now = change->store->options.clock();
    struct place place = {address->strand, 0, interval.start / HOUR};
    EXECUTE(catalog,
            "INSERT INTO hours VALUES (?, ?, ?, 1, 1) ON CONFLICT DO UPDATE"
            " SET born = max(born, excluded.born), uploads = uploads + 1, has_detail = 1",
            place.strand, place.hour, MAXIMUM(now, interval.end));
    if (!chore_request(catalog, place, now)) {
        change_outdate(change, place.strand, place.hour);
    }
    for (enum block_kind kind = 0; kind < KIND_COUNT; kind++) {
        if (parcel->drafts[kind].block.id != 0) {
            parcel->drafts[kind].block.place = place;
            change_add(change, &parcel->drafts[kind]);
        }
    }
}

// It fails only for a limit, and then before it has written anything.
static bool file_parcel(struct change *change, struct parcel *parcel, struct write_result *result,
                        struct error *error)
{
    struct address address = {0};
    if (!find_series(change, parcel, &address, error)) {
        return false;
    }
    if (FETCH(change->catalog, "SELECT 1 FROM uploads WHERE series = ? AND start = ? AND key = ?",
              address.series, parcel->manifest.upload->interval.start, parcel->manifest.key)) {
        result->repeats++;
        return true;
    }
    bool success = find_strand(change->catalog, parcel, &address, error);
    if (success) {
        make_address(change, parcel, &address);
        insert_parcel(change, parcel, &address);
        result->stored++;
    }
    ARRAY_FREE(address.facets);
    return success;
}

static bool commit_group(struct store *base, const writer_list *group, struct error *error)
{
    struct embedded *store = embedded_of(base);
    if (!disk_check_room(&store->disk, error)) {
        return false;
    }
    struct change change = change_begin(store);
    ARRAY_EACH (member, *group) {
        struct writer *writer = *member;
        // A parcel that passes a limit doesn't keep out those after it.
        ARRAY_EACH (parcel, ((struct delivery *)writer)->parcels) {
            writer->has_failed |= !file_parcel(&change, parcel, &writer->result, writer->error);
        }
    }
    return change_commit(&change, error);
}

// Uploads that outran compaction would fill the disk, and slow every read.
static void wait_for_upkeep(struct store *base)
{
    struct embedded *store = embedded_of(base);
    pthread_mutex_lock(&store->lock);
    if (store->is_behind) {
        condition_wait(&store->upkeep_stepped, &store->lock, calendar_monotonic() + LONGEST_PAUSE);
    }
    pthread_mutex_unlock(&store->lock);
}

bool embedded_write(struct store *base, const struct upload *uploads, size_t count,
                    struct write_result *result, struct error *error)
{
    static const struct committer committer = {wait_for_upkeep, commit_group};
    struct embedded *store = embedded_of(base);
    struct delivery delivery = {{.error = error}, {NEW(struct parcel, count), count, count}};
    bool success = true;
    for (size_t index = 0; success && index < count; index++) {
        success = parcel_pack(&delivery.parcels.items[index], store, &uploads[index], error);
    }
    success = success &&
              (count == 0 || commit_queue_join(&store->queue, &committer, base, &delivery.writer));
    *result = delivery.writer.result;
    ARRAY_EACH (parcel, delivery.parcels) {
        parcel_free(parcel, store);
    }
    ARRAY_FREE(delivery.parcels);
    return success;
}
