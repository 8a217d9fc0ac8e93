#include "clickhouse_rig.h"

#include <signal.h>
#include <unistd.h>

#include "store/clickhouse/state.h"

#define SKIPPED 77

struct clickhouse_rig clickhouse_rig;

static const char *url;

static int64_t read_clock(void)
{
    return clickhouse_rig.now;
}

void clickhouse_rig_start(void)
{
    url = getenv("CORECAST_TEST_CLICKHOUSE");
    if (url == NULL) {
        puts("There is no ClickHouse. Run this under tests/e2e/with-clickhouse.");
        exit(SKIPPED);
    }
    signal(SIGPIPE, SIG_IGN);
}

void clickhouse_rig_reset(void)
{
    static char database[64];
    static int count;
    snprintf(database, sizeof database, "test_%d_%d", getpid(), count++);
    clickhouse_rig.now = SPECIMEN_EPOCH + 400 * A_DAY;
    clickhouse_rig.options = (struct clickhouse_options){
        .address = {{&url, 1, 1}, database, .cluster = getenv("CORECAST_TEST_CLICKHOUSE_CLUSTER")},
        .has_no_thread = true,
        .clock = read_clock,
    };
}

struct store *clickhouse_rig_open(void)
{
    struct error error;
    struct store *store = clickhouse_open(&clickhouse_rig.options, &error);
    ASSERT_WORKS(store != NULL, error);
    return store;
}

void clickhouse_rig_keep_up(struct store *store)
{
    struct error error;
    ASSERT_WORKS(clickhouse_keep_up(store, &error), error);
}

void clickhouse_rig_run(struct store *store, const char *statement)
{
    sql_text sql = {0};
    sql_add(&sql, "%s", statement);
    struct error error;
    ASSERT_WORKS(engine_execute(&clickhouse_of(store)->engine,
                                &(struct statement){.kind = STATEMENT_WRITE}, &sql, &error),
                 error);
}

int64_t clickhouse_rig_count(struct store *store, const char *table)
{
    sql_text sql = {0};
    sql_add(&sql, "SELECT count()" ROW_END " FROM %s", table);
    struct answer answer;
    struct error error;
    bool success =
        engine_select(&clickhouse_of(store)->engine, &(struct statement){.kind = STATEMENT_READ},
                      &sql, &answer, &error);
    int64_t count = answer_next(&answer) ? answer_number(&answer) : 0;
    ASSERT_WORKS(answer_end(&answer, success, &error), error);
    return count;
}
