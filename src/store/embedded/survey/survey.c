#include "store/embedded/survey/survey.h"

#include "store/embedded/lineage.h"

static bool check_catalog(struct survey *survey)
{
    struct catalog *catalog = survey->catalog;
    if (!catalog_ask(catalog, "SELECT integrity_check = 'ok' FROM pragma_integrity_check(1)") ||
        catalog_ask(catalog, "SELECT count(*) FROM uploads") != survey->inspection->uploads) {
        ARRAY_PUSH(survey->inspection->damages,
                   (struct damage){.name = memory_format(CATALOG_NAME),
                                   .fault = "its tables don't agree with each other"});
    }
    return catalog_check(catalog, survey->error);
}

bool survey_open(struct survey *survey, const char *folder)
{
    struct inspection *inspection = survey->inspection;
    struct error *error = survey->error;
    *inspection = (struct inspection){0};
    if (!disk_open(&survey->disk, folder, error)) {
        return false;
    }
    if (disk_file_size(&survey->disk, CATALOG_NAME) == 0) {
        return error_set(error, "Give the folder that `corecast serve --data` was given.",
                         "%s: it isn't a store, as it has no " CATALOG_NAME, folder);
    }
    if ((!survey->is_alone || disk_lock(&survey->disk, error)) &&
        catalog_check_header(&survey->disk, error)) {
        survey->catalog = survey->is_alone ? catalog_open_stopped(&survey->disk, error)
                                           : catalog_open_reader(folder, error);
    }
    if (survey->catalog == NULL || !disk_open_segments(&survey->disk, false, error) ||
        !disk_hold(&survey->disk, error)) {
        return false;
    }
    struct catalog *catalog = survey->catalog;
    catalog_run(catalog, "BEGIN");
    inspection->series = catalog_ask(catalog, "SELECT count(*) FROM series");
    inspection->uploads = catalog_ask(catalog, "SELECT sum(uploads) FROM hours");
    inspection->bytes = catalog_count_bytes(catalog, "PRAGMA page_count");
    return check_catalog(survey);
}

void survey_close(struct survey *survey)
{
    catalog_close(survey->catalog);
    disk_close(&survey->disk);
}

void survey_note(struct survey *survey, const struct block *block, const char *fault)
{
    struct lineage lineage;
    int64_t series =
        FETCH(survey->catalog, "SELECT series FROM strands WHERE id = ?", block->place.strand);
    bool is_known = lineage_load(&lineage, survey->catalog, series);
    ARRAY_PUSH(survey->inspection->damages,
               (struct damage){memory_format("%s", block_name(block).text),
                               is_known ? memory_format("%s", lineage.name) : NULL, block->extent,
                               fault, block->place.level > 0});
    lineage_free(&lineage);
}

bool survey_fetch(struct survey *survey, const struct block *block, byte_list *bytes)
{
    bool success = progress_check(survey->progress, survey->error) &&
                   block_fetch(block, survey->catalog, &survey->disk, bytes, survey->error);
    if (success && bytes->count == 0) {
        survey_note(survey, block,
                    block->state == BLOCK_LOST
                        ? "it was found damaged, and set aside"
                        : "it is missing, unreadable or unlike its checksum");
    }
    return success;
}

enum load survey_open_block(struct survey *survey, const struct block *block,
                            const struct strand *strand, struct text bytes,
                            struct dictionary *dictionary, struct bundle *bundle)
{
    enum load load = block_open(block, strand, bytes, dictionary, bundle, survey->error);
    if (load == LOAD_MISSING && bytes.size > 0) {
        survey_note(survey, block, "it can't be decoded");
    }
    return load;
}

bool survey_walk(struct survey *survey, const char *stage,
                 bool (*visit)(void *context, const struct block *block, struct text bytes),
                 void *context)
{
    struct catalog *catalog = survey->catalog;
    struct inspection *inspection = survey->inspection;
    double count = (double)catalog_ask(catalog, "SELECT count(*) FROM blocks");
    sqlite3_stmt *row =
        QUERY(catalog,
              "SELECT " BLOCK_COLUMNS " FROM blocks WHERE state != ? ORDER BY strand, level, hour",
              BLOCK_EXPIRED);
    byte_list bytes = {0};
    bool success = true;
    while (success && catalog_next(catalog, row)) {
        struct block block = block_of_row(catalog, row);
        progress_report(survey->progress, stage, (double)inspection->segments++ / count);
        success = survey_fetch(survey, &block, &bytes);
        inspection->bytes += block.flags & BLOCK_IN_FILE ? (int64_t)bytes.count : 0;
        success = success && visit(context, &block, bytes_text(bytes));
    }
    ARRAY_FREE(bytes);
    return success && catalog_check(catalog, survey->error);
}

void inspection_free(struct inspection *inspection)
{
    ARRAY_EACH (damage, inspection->damages) {
        free(damage->name);
        free(damage->series);
    }
    ARRAY_FREE(inspection->damages);
}
