#include "store/clickhouse/write/admission.h"

#include "store/common/limits.h"

static uint64_t *find_shapes(struct admission *admission, uint64_t series)
{
    uint32_t place = intern_add(&admission->series, &series, sizeof series);
    if (place == admission->shapes.count) {
        ARRAY_PUSH(admission->shapes, 0);
    }
    return &admission->shapes.items[place];
}

bool admission_count_series(struct clickhouse *store, const struct progress *progress,
                            size_t *count, struct error *error)
{
    sql_text sql = {0};
    sql_add(&sql, "SELECT uniqExact(series)" ROW_END " FROM strands");
    struct answer answer;
    struct statement statement = {STATEMENT_GLANCE, .progress = progress};
    bool success = engine_select(&store->engine, &statement, &sql, &answer, error);
    *count = 0;
    while (answer_next(&answer)) {
        *count = answer_id(&answer);
        store->counts.series = (int64_t)*count;
    }
    return answer_end(&answer, success, error);
}

bool admission_load(struct admission *admission, struct clickhouse *store, number_list *series,
                    struct error *error)
{
    *admission = (struct admission){0};
    if (series->count == 0) {
        return true;
    }
    ids_settle(series);
    sql_text sql = {0};
    sql_add(&sql, "SELECT series, strand" ROW_END " FROM strands WHERE 1");
    sql_add_ids(&sql, "series IN", series);
    sql_add(&sql, " GROUP BY series, strand");
    struct answer answer;
    struct statement statement = {.kind = STATEMENT_GLANCE};
    bool success = engine_select(&store->engine, &statement, &sql, &answer, error);
    while (answer_next(&answer)) {
        ++*find_shapes(admission, answer_id(&answer));
        uint64_t strand = answer_id(&answer);
        intern_add(&admission->strands, &strand, sizeof strand);
    }
    return answer_end(&answer, success, error) &&
           (admission->shapes.count == series->count ||
            admission_count_series(store, NULL, &admission->series_count, error));
}

bool admission_admit(struct admission *admission, struct clickhouse *store,
                     const struct entry *entry, struct error *error)
{
    uint64_t strand = entry->facts.strand;
    if (entry->strand.rows.count == 0 ||
        intern_find(&admission->strands, &strand, sizeof strand) != NO_ID) {
        return true;
    }
    uint64_t *shapes = find_shapes(admission, entry->series);
    if (*shapes >= SHAPE_LIMIT) {
        return limits_refuse_shape(error);
    }
    if (*shapes == 0 && admission->series_count >= store->options.series_limit) {
        return limits_refuse_series(store->options.series_limit, error);
    }
    if (++*shapes == 1) {
        store->counts.series = (int64_t)++admission->series_count;
    }
    intern_add(&admission->strands, &strand, sizeof strand);
    return true;
}

void admission_free(struct admission *admission)
{
    intern_free(&admission->strands);
    intern_free(&admission->series);
    ARRAY_FREE(admission->shapes);
}
