#include "store/clickhouse/read/reading.h"

// Of one series.
struct finding {
    struct interval extent;
    bool is_present;
    byte_list facets; // in no order
};

struct series_read {
    struct reading reading;
    const char *service;
    struct finding *findings; // by lineage
    int64_t *oldest_uploads;  // by member: the first day that has any left
};

static void add_service_test(sql_text *sql, const char *service)
{
    if (service != NULL) {
        sql_add(sql, " AND service = %" PRIu64, service_hash(service));
    }
}

static struct finding *find_finding(struct series_read *read, const struct member *member)
{
    return &read->findings[member->lineage - read->reading.lineages.items];
}

// Strands that came after the reading began are passed over, here and for facets.
// A rollup may meet the range where none of its uploads do. So it counts only once they have gone.
static bool find_extents(struct series_read *read, bool is_rollup)
{
    struct reading *reading = &read->reading;
    sql_text sql = {0};
    sql_add(
        &sql,
        "SELECT strand, toInt64(%s) AS meets, min(reach_start), max(reach_stop), min(born)" ROW_END
        " FROM %s WHERE 1",
        condition_meets(reading->read.range).text, is_rollup ? "rollups" : "uploads");
    add_service_test(&sql, read->service);
    sql_add(&sql, " GROUP BY strand, meets");
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ, &sql, &answer);
    while (answer_next(&answer)) {
        const struct member *member = reading_find_member(reading, answer_id(&answer));
        bool meets = answer_number(&answer);
        struct interval extent = answer_interval(&answer);
        int64_t born = answer_number(&answer);
        if (member != NULL) {
            struct finding *finding = find_finding(read, member);
            int64_t *oldest = &read->oldest_uploads[member - reading->members.items];
            finding->extent = interval_join(finding->extent, extent);
            finding->is_present |= meets && (!is_rollup || born < *oldest);
            *oldest = is_rollup ? *oldest : MINIMUM(*oldest, born);
        }
    }
    return answer_end(&answer, success, reading->error);
}

// One value more than is listed tells that there are too many, and "" may come before them.
static bool find_facets(struct series_read *read)
{
    struct reading *reading = &read->reading;
    sql_text sql = {0};
    sql_add(&sql, "SELECT strand, name, facet" ROW_END " FROM strands"
                  " ARRAY JOIN facet_names AS name, facet_values AS facet WHERE 1");
    add_service_test(&sql, read->service);
    sql_add(&sql, " GROUP BY strand, name, facet ORDER BY facet LIMIT %d BY strand, name",
            LISTED_VALUE_LIMIT + 2);
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ, &sql, &answer);
    while (answer_next(&answer)) {
        const struct member *member = reading_find_member(reading, answer_id(&answer));
        for (int half = 0; half < 2; half++) {
            struct text word = answer_text(&answer);
            if (member != NULL) {
                byte_list *facets = &find_finding(read, member)->facets;
                bytes_append(facets, word.start, word.size);
                ARRAY_PUSH(*facets, '\0');
            }
        }
    }
    return answer_end(&answer, success, reading->error);
}

static bool list_series(struct series_read *read, series_list *list)
{
    struct reading *reading = &read->reading;
    read->findings = NEW(struct finding, reading->lineages.count);
    read->oldest_uploads = NEW(int64_t, reading->members.count);
    ARRAY_EACH (member, reading->members) {
        find_finding(read, member)->extent = NO_EXTENT;
        read->oldest_uploads[member - reading->members.items] = INT64_MAX;
    }
    bool success = find_extents(read, false) && find_extents(read, true) && find_facets(read);
    ARRAY_EACH (lineage, reading->lineages) {
        struct finding *finding = &read->findings[lineage - reading->lineages.items];
        byte_list facets = {0};
        if (success && finding->is_present) {
            facets_merge(text_of(""), bytes_text(finding->facets), &facets);
            ARRAY_PUSH(*list, lineage_describe(lineage, finding->extent, bytes_text(facets)));
        }
        ARRAY_FREE(facets);
        ARRAY_FREE(finding->facets);
    }
    free(read->findings);
    free(read->oldest_uploads);
    return success;
}

bool clickhouse_list_series(struct store *store, const struct store_read *read, const char *service,
                            series_list *list, struct error *error)
{
    struct series_read series = {.service = service};
    sql_text test = {0};
    add_service_test(&test, service);
    bool success = reading_begin_where(&series.reading, store, read, &test, error) &&
                   (series.reading.members.count == 0 || list_series(&series, list));
    return reading_end(&series.reading, success);
}
