// A rollup lists its uploads' totals, so they outlive the uploads.
#include "store/common/totals.h"
#include "store/clickhouse/read/cohort.h"
#include "store/clickhouse/read/cover.h"

struct totals_read {
    struct reading reading;
    struct totaller totaller;
    const struct cohort *cohort;
    struct cover cover;
};

static void plan_hour(void *context, const struct hour_census *census)
{
    struct cover *cover = context;
    if (census_agrees(census) || census_lacks_detail(census)) {
        cover_add_rollup(cover, census);
    } else {
        cover_add_uploads(cover, census, true);
    }
}

// Each of the rows is one upload, with `began`, `ran`, `amount` and `upload`. It takes their text.
static bool add_totals(struct totals_read *read, sql_text *rows)
{
    struct reading *reading = &read->reading;
    struct interval range = reading->read.range;
    int64_t step = read->totaller.step;
    sql_text sql = {0};
    sql_add(
        &sql,
        "SELECT strand, min(began), sum(ran), count(), sum(amount),"
        " toInt64(greatest(sum(abs(toFloat64(amount))), sum(toFloat64(ran))) > 9.2e18)" ROW_END);
    bytes_append(&sql, rows->items, rows->count);
    ARRAY_FREE(*rows);
    sql_add(&sql, " AND began >= %" PRId64 " AND began < %" PRId64 " GROUP BY strand, ",
            range.start, range.end);
    if (step > 0) {
        sql_add(&sql, "intDiv(began, toInt64(%" PRId64 "))", step);
    } else {
        sql_add(&sql, "upload");
    }
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ_ARRAYS, &sql, &answer);
    while (answer_next(&answer)) {
        const struct member *member = reading_take_member(reading, &answer);
        struct total total = {.series = member != NULL ? member->lineage->hash : 0};
        total.start = answer_within(&answer, range.start, range.end - 1);
        total.length = answer_number(&answer);
        total.profiles = answer_id(&answer);
        total.value = answer_number(&answer);
        if (answer_number(&answer) != 0 && total.profiles > 1) {
            read->totaller.overflowed = true;
        } else if (total.length < 0) {
            answer_refuse(&answer);
        }
        totaller_add(&read->totaller, total, read->cohort->factor);
    }
    return answer_end(&answer, success, reading->error);
}

// A newer rollup may hold the latecomers by now.
static bool add_rolled(struct totals_read *read, const number_list *latecomers)
{
    sql_text rows = {0};
    sql_add(&rows,
            " FROM rollups FINAL ARRAY JOIN starts AS began, lengths AS ran, totals[%zu] AS amount,"
            " ids AS upload",
            read->cohort->type + 1);
    cover_write_rolled(&rows, &read->cover);
    sql_add(&rows, " WHERE 1");
    sql_add_ids(&rows, "upload NOT IN", latecomers);
    return add_totals(read, &rows);
}

static bool add_uploads(struct totals_read *read, struct hour_set *hours, const number_list *only)
{
    sql_text rows = {0};
    sql_add(&rows,
            " FROM uploads FINAL ARRAY JOIN [start] AS began, [span_length] AS ran,"
            " [totals[%zu]] AS amount, [id] AS upload",
            read->cohort->type + 1);
    hour_set_write(&rows, hours);
    if (only != NULL) {
        sql_add_ids(&rows, "id IN", only);
    }
    sql_add(&rows, " WHERE 1");
    return add_totals(read, &rows);
}

static bool add_cohort(void *context, const struct cohort *cohort)
{
    struct totals_read *read = context;
    struct reading *reading = &read->reading;
    struct cover *cover = &read->cover;
    read->cohort = cohort;
    stub_list stubs = {0};
    bool success = census_count_range(reading, &cohort->members, plan_hour, cover) &&
                   cover_list_latecomers(cover, reading, &stubs);
    number_list latecomers = {0};
    ARRAY_EACH (stub, stubs) {
        ARRAY_PUSH(latecomers, stub->id);
    }
    success = success && (cover->rolled.slots.count == 0 || add_rolled(read, &latecomers)) &&
              (cover->raw.slots.count == 0 || add_uploads(read, &cover->raw, NULL)) &&
              (latecomers.count == 0 || add_uploads(read, &cover->mixed, &latecomers));
    ARRAY_FREE(latecomers);
    ARRAY_FREE(stubs);
    cover_free(cover);
    return success;
}

bool clickhouse_list_totals(struct store *store, const struct store_read *read, const char *type,
                            int64_t step, total_list *list, struct error *error)
{
    struct totals_read totals = {.totaller = {.type = type, .step = MAXIMUM(step, 0)}};
    bool success = reading_begin(&totals.reading, store, read, error) &&
                   cohorts_visit(&totals.reading, type, add_cohort, &totals);
    return totaller_finish(&totals.totaller, reading_end(&totals.reading, success), list, error);
}
