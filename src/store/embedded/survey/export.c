#include "store/embedded/survey/export.h"

#include "store/embedded/stretch_bytes.h"

#include "store/common/pour.h"
#include "store/embedded/lineage.h"

#define LOT_UPLOADS 50000
#define LOT_HOURS 4096

static byte_list copy_bytes(struct text text)
{
    byte_list bytes = {0};
    bytes_append(&bytes, text.start, text.size);
    return bytes;
}

static struct export_series *load_series(struct catalog *catalog, int64_t id)
{
    struct export_series *series = NEW(struct export_series, 1);
    if (!lineage_load(&series->lineage, catalog, id)) {
        catalog_refuse(catalog);
    }
    words_add_labels(&series->labels, &series->lineage.labels);
    ARRAY_EACH (strand, series->lineage.strands) {
        sqlite3_stmt *row =
            QUERY(catalog, "SELECT shape, facets FROM strands WHERE id = ?", strand->id);
        if (catalog_next(catalog, row)) {
            ARRAY_PUSH(series->strands,
                       (struct export_strand){strand, copy_bytes(row_bytes(row, 0)),
                                              copy_bytes(row_bytes(row, 1))});
        }
    }
    return series;
}

static struct export_upload take_upload(struct catalog *catalog, sqlite3_stmt *row, size_t types)
{
    struct export_upload upload = {
        .key = row_number(row, 0),
        .interval = {row_number(row, 1), row_number(row, 2)},
        .length = row_number(row, 3),
        .extent = {row_number(row, 4), row_number(row, 5)},
        .totals = NEW(int64_t, types),
        .has_stretch = row_bytes(row, 7).size > 0,
    };
    numbers_unpack(catalog, row_bytes(row, 6), upload.totals, types);
    if (upload.has_stretch) {
        stretch_unpack(catalog, row_bytes(row, 7), row_bytes(row, 6), upload.stretch);
    }
    if (!interval_holds((struct interval){0, LATEST_TIME}, upload.extent) ||
        !interval_holds(upload.extent, upload.interval) ||
        upload.interval.end < upload.interval.start || upload.length < 0) {
        catalog_refuse(catalog);
    }
    return upload;
}

static void load_hour(struct catalog *catalog, struct export_hour *hour)
{
    const struct strand *strand = hour->strand->strand;
    sqlite3_stmt *row =
        QUERY(catalog,
              "SELECT key, start, start + span, span - gaps, start - early,"
              " start + span + late + 1, totals, stretch FROM uploads"
              " WHERE series = ? AND start >= ? AND start < ? AND strand = ? ORDER BY start, key",
              hour->series->lineage.id, hour->hour * HOUR, (hour->hour + 1) * HOUR, strand->id);
    while (catalog_next(catalog, row)) {
        ARRAY_PUSH(hour->uploads, take_upload(catalog, row, strand->types.count));
    }
    if (hour->uploads.count == 0) {
        catalog_refuse(catalog);
    }
    hour->blocks = blocks_list_hour(catalog, (struct place){strand->id, 0, hour->hour});
}

static void add_hour(struct export_lot *lot, struct catalog *catalog, sqlite3_stmt *row)
{
    if (lot->series.count == 0 || ARRAY_LAST(lot->series)->lineage.id != row_number(row, 0)) {
        ARRAY_PUSH(lot->series, load_series(catalog, row_number(row, 0)));
    }
    struct export_hour hour = {ARRAY_LAST(lot->series), .hour = row_number(row, 1),
                               .has_detail = row_number(row, 3)};
    ARRAY_EACH (strand, hour.series->strands) {
        hour.strand = strand->strand->id == row_number(row, 2) ? strand : hour.strand;
    }
    if (hour.strand == NULL || hour.hour < 0 || hour.hour > LATEST_TIME / HOUR) {
        catalog_refuse(catalog);
        return;
    }
    load_hour(catalog, &hour);
    lot->uploads += hour.uploads.count;
    ARRAY_PUSH(lot->hours, hour);
}

static void lot_free(struct export_lot *lot)
{
    ARRAY_EACH (hour, lot->hours) {
        ARRAY_EACH (upload, hour->uploads) {
            free(upload->totals);
        }
        ARRAY_FREE(hour->uploads);
        ARRAY_FREE(hour->blocks);
    }
    ARRAY_EACH (series, lot->series) {
        ARRAY_EACH (strand, (*series)->strands) {
            ARRAY_FREE(strand->shape);
            ARRAY_FREE(strand->facets);
        }
        ARRAY_FREE((*series)->strands);
        ARRAY_FREE((*series)->labels);
        lineage_free(&(*series)->lineage);
        free(*series);
    }
    ARRAY_FREE(lot->hours);
    ARRAY_FREE(lot->series);
    lot->uploads = 0;
}

static bool ends_before(const struct export_lot *lot, sqlite3_stmt *row)
{
    if (lot->uploads < LOT_UPLOADS && lot->hours.count < LOT_HOURS) {
        return false;
    }
    const struct export_hour *last = &ARRAY_LAST(lot->hours);
    return last->series->lineage.id != row_number(row, 0) || last->hour != row_number(row, 1);
}

bool export_walk(struct survey *survey, bool (*visit)(void *context, struct export_lot *lot),
                 void *context)
{
    struct catalog *catalog = survey->catalog;
    sqlite3_stmt *row = catalog_query(catalog,
                                      "SELECT series, hour, strand, has_detail FROM strands"
                                      " CROSS JOIN hours ON strand = id ORDER BY series, hour, id",
                                      NULL, 0);
    struct export_lot lot = {0};
    bool success = true;
    while (success && catalog_next(catalog, row)) {
        if (ends_before(&lot, row)) {
            success = visit(context, &lot);
            lot_free(&lot);
        }
        add_hour(&lot, catalog, row);
    }
    success = success && catalog_check(catalog, survey->error) &&
              (lot.hours.count == 0 || visit(context, &lot));
    lot_free(&lot);
    return success;
}

bool export_losses(struct survey *survey,
                   void (*visit)(void *context, struct text service, struct interval gone),
                   void *context)
{
    struct catalog *catalog = survey->catalog;
    sqlite3_stmt *row =
        catalog_query(catalog, "SELECT service, first, last + 1 FROM losses", NULL, 0);
    while (catalog_next(catalog, row)) {
        visit(context, row_bytes(row, 0),
              (struct interval){row_number(row, 1), row_number(row, 2)});
    }
    return catalog_check(catalog, survey->error);
}

bool export_block_open(struct export_block *opened, struct survey *survey,
                       const struct export_hour *hour, struct block *block)
{
    *opened = (struct export_block){0};
    dictionary_init(&opened->dictionary);
    if (block->flags & BLOCK_IS_NOTED) {
        return true;
    }
    byte_list bytes = {0};
    enum load load = survey_fetch(survey, block, &bytes)
                         ? survey_open_block(survey, block, hour->strand->strand, bytes_text(bytes),
                                             &opened->dictionary, &opened->bundle)
                         : LOAD_FAILED;
    if (load != LOAD_DONE) {
        bundle_free(&opened->bundle);
        opened->bundle = (struct bundle){0};
        block->flags |= BLOCK_IS_NOTED;
    }
    opened->listing = listing_open(&opened->bundle.segment);
    ARRAY_FREE(bytes);
    return load != LOAD_FAILED;
}

void export_block_close(struct export_block *opened)
{
    listing_close(&opened->listing);
    bundle_free(&opened->bundle);
    dictionary_free(&opened->dictionary);
}

struct sample_table *export_block_take(struct export_block *opened, const struct strand *strand,
                                       const struct part *part, size_t first)
{
    struct sample_table *table = strand_new_table(strand, &opened->dictionary);
    listed_rows_copy(&opened->listing, first, (size_t)part->rows, table);
    return table;
}
