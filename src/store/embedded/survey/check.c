// Reads every block, and holds each bucket's values against the totals that the catalog has.
#include "base/cursor.h"
#include "formats/corecast/listing.h"
#include "store/embedded/survey/survey.h"

struct check {
    struct survey survey;
    struct block last; // of samples or sums; its id is 0 before the first
    uint64_t sum;      // of every value in its bucket so far; it wraps
    bool is_partial;
};

static uint64_t sum_values(const struct segment *segment)
{
    struct listing listing = listing_open(segment);
    int64_t values[TABLE_TYPE_LIMIT];
    uint64_t sum = 0;
    for (size_t row = 0; row < segment->tables[TABLE_ROWS].count; row++) {
        listing_sample(&listing, row, values);
        for (size_t type = 0; type < segment->tables[TABLE_TYPES].count; type++) {
            sum += (uint64_t)values[type];
        }
    }
    listing_close(&listing);
    return sum;
}

static uint64_t sum_totals(struct catalog *catalog, struct place place)
{
    sqlite3_stmt *row =
        QUERY(catalog,
              "SELECT totals FROM uploads WHERE strand = ?1 AND start >= ?2 AND"
              " start < ?3 AND series = (SELECT series FROM strands WHERE id = ?1)",
              place.strand, place.hour * HOUR, (place.hour + level_hours(place.level)) * HOUR);
    uint64_t sum = 0;
    while (catalog_next(catalog, row)) {
        for (struct cursor totals = {row_bytes(row, 0), false}; totals.rest.size > 0;) {
            sum += cursor_read_varint(&totals);
        }
    }
    return sum;
}

static void close_bucket(struct check *check)
{
    if (check->last.id != 0 && !check->is_partial &&
        check->sum != sum_totals(check->survey.catalog, check->last.place)) {
        survey_note(&check->survey, &check->last,
                    "its values don't add up to the catalog's totals");
    }
    check->sum = 0;
    check->is_partial = false;
}

static bool check_block(void *context, const struct block *block, struct text bytes)
{
    struct check *check = context;
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct bundle bundle;
    enum load load = survey_open_block(&check->survey, block, NULL, bytes, &dictionary, &bundle);
    if (block->kind == KIND_SAMPLES || block->kind == KIND_SUMS) {
        struct place last = check->last.place;
        if (last.strand != block->place.strand || last.level != block->place.level ||
            last.hour != block->place.hour) {
            close_bucket(check);
        }
        check->last = *block;
        check->is_partial |= load != LOAD_DONE;
        check->sum += load == LOAD_DONE ? sum_values(&bundle.segment) : 0;
    }
    bundle_free(&bundle);
    dictionary_free(&dictionary);
    return load != LOAD_FAILED;
}

bool embedded_check(const char *folder, const struct progress *progress,
                    struct inspection *inspection, struct error *error)
{
    struct check check = {
        .survey = {.progress = progress, .inspection = inspection, .error = error}};
    bool success = survey_open(&check.survey, folder) &&
                   survey_walk(&check.survey, "checking", check_block, &check);
    if (success) {
        close_bucket(&check);
        success = catalog_check(check.survey.catalog, error);
    }
    survey_close(&check.survey);
    return success;
}
