#include "store/embedded/lineage.h"

bool lineage_load(struct lineage *lineage, struct catalog *catalog, int64_t id)
{
    *lineage = (struct lineage){.id = id};
    sqlite3_stmt *row = QUERY(catalog,
                              "SELECT hash, early, late, has_timelines, has_spans, labels,"
                              " first, last + 1 FROM series LEFT JOIN losses"
                              " ON losses.service = ifnull(series.service, '') WHERE id = ?",
                              id);
    if (!catalog_next(catalog, row)) {
        return false;
    }
    lineage->hash = (uint64_t)row_number(row, 0);
    lineage->early = CLAMP(row_number(row, 1), 0, LATEST_TIME);
    lineage->late = CLAMP(row_number(row, 2), 0, LATEST_TIME);
    lineage->has_timelines = row_number(row, 3);
    lineage->has_spans = row_number(row, 4);
    lineage->labels = words_to_labels(row_bytes(row, 5));
    lineage->gone = (struct interval){row_number(row, 6), row_number(row, 7)};
    lineage->name = labels_format(&lineage->labels);
    sqlite3_reset(row);
    row = QUERY(catalog, "SELECT id, shape FROM strands WHERE series = ? ORDER BY id DESC", id);
    while (catalog_next(catalog, row)) {
        ARRAY_PUSH(lineage->strands, (struct strand){.id = row_number(row, 0)});
        if (!strand_parse(&ARRAY_LAST(lineage->strands), row_bytes(row, 1))) {
            catalog_refuse(catalog);
        }
    }
    if (labels_hash(&lineage->labels) != lineage->hash) {
        catalog_refuse(catalog);
    }
    return catalog->status == SQLITE_OK;
}
