// An hour of a strand expires in two steps. First its detail goes: samples become sums, and
// timelines and spans are dropped. Later the rest goes.
#include "store/embedded/upkeep/pile.h"
#include "store/embedded/upkeep/upkeep.h"

#define AT_HOUR " WHERE strand = ?1 AND hour = ?2"

struct oldest {
    bool exists;
    bool drops_all; // and not only the detail
    struct place place;
    int64_t uploads; // more of them means that the hour is young again
    double ripeness; // its age as a share of its retention
};

static struct oldest find_oldest(struct snapshot *snapshot, bool has_detail)
{
    const struct embedded_options *options = &snapshot->store->options;
    sqlite3_stmt *row =
        QUERY(snapshot->catalog,
              "SELECT strand, hour, uploads, born FROM hours WHERE has_detail = ? ORDER BY born",
              has_detail);
    if (!catalog_next(snapshot->catalog, row)) {
        return (struct oldest){0};
    }
    int64_t age = options->clock() - row_number(row, 3);
    int64_t retention = has_detail ? options->timeline_retention : options->retention;
    struct oldest oldest = {
        .exists = true,
        .drops_all = !has_detail || age >= options->retention,
        .place = {row_number(row, 0), 0, row_number(row, 1)},
        .uploads = row_number(row, 2),
        .ripeness = (double)age / (double)retention,
    };
    sqlite3_reset(row);
    return oldest;
}

static bool is_unchanged(struct catalog *catalog, const struct oldest *oldest)
{
    return FETCH(catalog, "SELECT uploads FROM hours" AT_HOUR, oldest->place.strand,
                 oldest->place.hour) == oldest->uploads;
}

// The draft stays empty for a block that can't be read, and the block stays as it is.
static bool draft_sums(struct job *job, const struct block *block, struct draft *draft)
{
    struct snapshot *snapshot = &job->snapshot;
    struct pile *pile = pile_new(KIND_SUMS, job->strand);
    enum load load = pile_add(pile, snapshot, block);
    bool success = load == LOAD_DONE
                       ? pile_seal(pile, snapshot->store, block->place, draft, snapshot->error)
                       : load == LOAD_MISSING;
    pile_free(pile);
    return success;
}

static void replace_detail(struct change *change, const struct job *job, struct place place,
                           const block_list *blocks, struct draft *sums)
{
    for (size_t index = 0; index < blocks->count; index++) {
        const struct block *block = &blocks->items[index];
        if (sums[index].block.id != 0) {
            change_drop(change, block);
            change_add(change, &sums[index]);
        } else if (block->kind == KIND_SCHEDULE || block->kind == KIND_SPANS) {
            change_mark(change, block, BLOCK_EXPIRED);
        }
    }
    EXECUTE(change->catalog,
            "UPDATE uploads SET stretch = NULL WHERE series = ? AND start >= ? AND start < ?"
            " AND strand = ? AND stretch NOT NULL",
            job->lineage.id, place.hour * HOUR, (place.hour + 1) * HOUR, place.strand);
    EXECUTE(change->catalog, "UPDATE hours SET has_detail = 0" AT_HOUR, place.strand, place.hour);
}

static bool drop_detail(struct job *job, const struct oldest *oldest)
{
    struct snapshot *snapshot = &job->snapshot;
    block_list blocks = blocks_list_hour(snapshot->catalog, oldest->place);
    struct draft *sums = NEW(struct draft, blocks.count);
    bool success = catalog_check(snapshot->catalog, snapshot->error);
    for (size_t index = 0; success && index < blocks.count; index++) {
        success = blocks.items[index].kind != KIND_SAMPLES ||
                  draft_sums(job, &blocks.items[index], &sums[index]);
    }
    if (success) {
        struct change change = change_begin(snapshot->store);
        if (is_unchanged(change.catalog, oldest)) {
            replace_detail(&change, job, oldest->place, &blocks, sums);
        }
        success = change_commit(&change, snapshot->error);
    }
    for (size_t index = 0; index < blocks.count; index++) {
        draft_free(&sums[index], snapshot->store);
    }
    free(sums);
    ARRAY_FREE(blocks);
    return success;
}

#define SERVICE_OF_SERIES "(SELECT ifnull(service, '') FROM series WHERE id = ?1)"
#define UPLOADS_OF_HOUR                                                                            \
    " FROM uploads WHERE series = ?1 AND start >= ?2 AND start < ?3 AND strand = ?4"

static void drop_uploads(struct catalog *catalog, int64_t series, struct place place)
{
    int64_t start = place.hour * HOUR;
    EXECUTE(catalog,
            "INSERT INTO losses SELECT " SERVICE_OF_SERIES ", min(start - early),"
            " max(start + span + late)" UPLOADS_OF_HOUR " ON CONFLICT DO UPDATE"
            " SET first = min(first, excluded.first), last = max(last, excluded.last)",
            series, start, start + HOUR, place.strand);
    EXECUTE(catalog, "DELETE" UPLOADS_OF_HOUR, series, start, start + HOUR, place.strand);
    EXECUTE(catalog, "DELETE FROM hours" AT_HOUR, place.strand, place.hour);
}

static void drop_if_empty(struct change *change, int64_t series, int64_t strand)
{
    struct catalog *catalog = change->catalog;
    if (!FETCH(catalog, "SELECT 1 FROM hours WHERE strand = ?", strand)) {
        EXECUTE(catalog, "DELETE FROM chores WHERE strand = ?", strand);
        EXECUTE(catalog, "DELETE FROM strands WHERE id = ?", strand);
    }
    if (!FETCH(catalog, "SELECT 1 FROM strands WHERE series = ?", series)) {
        EXECUTE(catalog,
                "DELETE FROM losses WHERE service = " SERVICE_OF_SERIES
                " AND NOT EXISTS (SELECT 1 FROM series WHERE id != ?1"
                " AND service IS nullif(losses.service, ''))",
                series);
        EXECUTE(catalog, "DELETE FROM series WHERE id = ?", series);
        change->store->series_count = -1;
    }
}

// The rollups above it aren't made again: the oldest edge would lose them within the hour.
static bool drop_hour(struct job *job, const struct oldest *oldest)
{
    struct change change = change_begin(job->snapshot.store);
    if (is_unchanged(change.catalog, oldest)) {
        block_list blocks = blocks_list_hour(change.catalog, oldest->place);
        ARRAY_EACH (block, blocks) {
            change_drop(&change, block);
        }
        ARRAY_FREE(blocks);
        change_outdate(&change, oldest->place.strand, oldest->place.hour);
        drop_uploads(change.catalog, job->lineage.id, oldest->place);
        drop_if_empty(&change, job->lineage.id, oldest->place.strand);
    }
    return change_commit(&change, job->snapshot.error);
}

static bool take_step(struct embedded *store, bool is_forced, bool *has_stepped,
                      struct error *error)
{
    struct snapshot snapshot;
    struct oldest oldest = {0};
    bool success = snapshot_begin(&snapshot, store, NULL, error);
    if (success) {
        struct oldest summed = find_oldest(&snapshot, false);
        oldest = find_oldest(&snapshot, true);
        bool prefers_summed = !oldest.exists || summed.ripeness >= oldest.ripeness;
        oldest = summed.exists && prefers_summed ? summed : oldest;
    }
    success = snapshot_end(&snapshot, success);
    *has_stepped = success && oldest.exists && (is_forced || oldest.ripeness >= 1);
    if (!*has_stepped) {
        return success;
    }
    struct job job;
    success = job_begin(&job, store, oldest.place.strand, error) &&
              (oldest.drops_all ? drop_hour(&job, &oldest) : drop_detail(&job, &oldest));
    return job_end(&job, success);
}

bool retention_expire(struct embedded *store, bool *has_stepped, struct error *error)
{
    return take_step(store, false, has_stepped, error);
}

bool retention_evict(struct embedded *store, bool *has_stepped, struct error *error)
{
    return take_step(store, true, has_stepped, error);
}
