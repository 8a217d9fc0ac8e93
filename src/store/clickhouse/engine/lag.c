#include "store/clickhouse/engine/lag.h"

#define LONGEST_LAG "5" // in seconds
#define NO_LIMIT "0"
#define UNKNOWN_LAG "1000000000" // one that hasn't yet read its queue lags since the epoch

void lag_add_settings(const struct statement *statement, http_header_list *parameters)
{
    ARRAY_PUSH(*parameters, (struct http_header){"max_replica_delay_for_distributed_queries",
                                                 statement->accepts_lag ? NO_LIMIT : LONGEST_LAG});
    ARRAY_PUSH(*parameters,
               (struct http_header){"fallback_to_stale_replicas_for_distributed_queries", "0"});
    if (statement->accepts_lag) {
        // So that the replica which was checked is the one that answers.
        ARRAY_PUSH(*parameters, (struct http_header){"load_balancing", "in_order"});
    }
}

static bool finds_none(struct engine *engine, const struct progress *progress,
                       const char *system_table, const char *test)
{
    sql_text sql = {0};
    sql_add(&sql,
            "SELECT table" ROW_END " FROM cluster('%s', system, %s)"
            " WHERE database = '%s' AND %s LIMIT 1",
            engine->address.cluster, system_table, engine->address.database, test);
    struct statement statement = {STATEMENT_GLANCE, progress, .accepts_lag = true};
    struct answer answer;
    struct error ignored;
    bool success = engine_select(engine, &statement, &sql, &answer, &ignored);
    return answer_end(&answer, success && !answer_next(&answer), &ignored);
}

// Every replica lags while ZooKeeper is away, or when one has died with a part that it alone has.
// A part that awaits a quorum wasn't acknowledged. Any other that is missing may have been.
bool lag_is_harmless(struct engine *engine, const struct statement *failed)
{
    return engine->replicas > 1 && !failed->accepts_lag &&
           (failed->fault == FAULT_REPLICAS_LAG || failed->fault == FAULT_NO_CONNECTION) &&
           finds_none(engine, failed->progress, "replicas", "absolute_delay > " UNKNOWN_LAG) &&
           finds_none(engine, failed->progress, "replication_queue",
                      "type = 'GET_PART' AND required_quorum = 0");
}
