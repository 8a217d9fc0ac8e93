// Retention drops whole days, by when their rows were born. Nothing is written to a past day but
// rollups, so nothing new goes with one. What refers to a row goes before it.
#include "store/clickhouse/schema.h"
#include "store/clickhouse/upkeep/keeper.h"
#include "store/clickhouse/write/table_rows.h"

#define CLAIMS_RETENTION (2 * DAY)
#define CLOCK_MARGIN HOUR // a server whose clock is behind by more may write to a day that has gone

// A day must be old by ClickHouse's clock too, or one server whose own is ahead would drop them
// all.
static bool list_days(struct keeping *keeping, const char *table, int64_t retention,
                      number_list *days)
{
    int64_t age = MAXIMUM(retention, CLOCK_MARGIN);
    int64_t first_kept = (keeping->store->options.clock() - age) / DAY;
    sql_text sql = {0};
    sql_add(&sql,
            "SELECT born" ROW_END " FROM %s WHERE born < %" PRId64
            " AND born < intDiv(toInt64(now()) - %" PRId64 ", %" PRId64 ") GROUP BY born",
            table, first_kept, age / SECOND, DAY / SECOND);
    struct statement statement = {STATEMENT_READ, .progress = &keeping->progress};
    struct answer answer;
    bool success =
        engine_select(&keeping->store->engine, &statement, &sql, &answer, keeping->error);
    while (answer_next(&answer)) {
        ARRAY_PUSH(*days, (uint64_t)answer_within(&answer, 0, first_kept - 1));
    }
    ids_settle(days);
    return answer_end(&answer, success, keeping->error);
}

static bool roll_up_day(struct keeping *keeping, int64_t day)
{
    return keeping_roll_up(keeping, (struct interval){day, day + 1}, false);
}

static bool note_losses(struct keeping *keeping, int64_t day)
{
    struct engine *engine = &keeping->store->engine;
    sql_text sql = {0};
    sql_add(&sql,
            "SELECT service, min(reach_start), max(reach_stop)" ROW_END
            " FROM rollups WHERE born = %" PRId64 " GROUP BY service",
            day);
    struct statement statement = {STATEMENT_READ, .progress = &keeping->progress};
    struct answer answer;
    bool success = engine_select(engine, &statement, &sql, &answer, keeping->error);
    byte_list rows = {0};
    while (answer_next(&answer)) {
        uint64_t service = answer_id(&answer);
        row_add_loss(&rows, service, answer_interval(&answer));
    }
    success = answer_end(&answer, success, keeping->error) &&
              schema_insert(engine, "losses", rows, keeping->error);
    ARRAY_FREE(rows);
    return success;
}

// `prepare` comes before each day is dropped, and may be NULL.
static bool drop_days(struct keeping *keeping, const char *table, int64_t retention,
                      bool (*prepare)(struct keeping *keeping, int64_t day))
{
    struct clickhouse *store = keeping->store;
    number_list days = {0};
    bool success = list_days(keeping, table, retention, &days);
    ARRAY_EACH (day, days) {
        success = success && (prepare == NULL || prepare(keeping, (int64_t)*day)) &&
                  schema_drop_day(&store->engine, table, (int64_t)*day, &keeping->progress,
                                  keeping->error);
        store->counts.dropped_days += success;
    }
    ARRAY_FREE(days);
    return success;
}

bool keeping_expire(struct keeping *keeping)
{
    struct policy policy = keeping->policy;
    // The day more is for reads under way, and for a midnight that passes meanwhile.
    int64_t dictionaries = CLAMP(policy.retention, CLOCK_MARGIN, LATEST_TIME) + DAY;
    return drop_days(keeping, "uploads", policy.timeline_retention, roll_up_day) &&
           drop_days(keeping, "rollups", policy.retention, note_losses) &&
           drop_days(keeping, "words", dictionaries, NULL) &&
           drop_days(keeping, "strands", dictionaries, NULL) &&
           drop_days(keeping, "claims", CLAIMS_RETENTION, NULL);
}
