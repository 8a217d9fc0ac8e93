// Shares out work with no lock. A server writes its claim, and then reads the others. It has the
// task only if it sees none, so at most one has. Two that see each other both withdraw, and try
// again.
#include "store/clickhouse/claims.h"

#include <unistd.h>

#include "store/clickhouse/schema.h"

#define LEASE (60 * SECOND)
#define ATTEMPTS 4
#define LONGEST_PAUSE (50 * MILLISECOND)

// An owner's highest one holds.
enum claim_state {
    CLAIM_MADE,
    CLAIM_WITHDRAWN,
    CLAIM_DONE,
};

static bool write_claim(struct clickhouse *store, const struct shared_task *task,
                        enum claim_state state, int64_t lease, const char *result,
                        struct error *error)
{
    int64_t now = store->options.clock();
    byte_list row = {0};
    ROW_ADD_COLUMNS(&row, task->key[0], task->key[1], now / DAY, task->owner, now + lease, state);
    row_add_text(&row, text_of(result));
    bool success = schema_insert(&store->engine, "claims", row, error);
    ARRAY_FREE(row);
    return success;
}

static bool read_claims(struct clickhouse *store, const struct shared_task *task,
                        const struct progress *progress, enum task_state *state, char **result,
                        struct error *error)
{
    sql_text sql = {0};
    sql_add(&sql,
            "SELECT max(state), max(deadline), argMax(result, state)" ROW_END " FROM claims"
            " WHERE task = %" PRIu64 " AND task_high = %" PRIu64 " AND owner != %" PRIu64
            " GROUP BY owner",
            task->key[0], task->key[1], task->owner);
    struct answer answer;
    struct statement statement = {STATEMENT_GLANCE, .progress = progress};
    bool success = engine_select(&store->engine, &statement, &sql, &answer, error);
    struct text done = {0};
    *state = TASK_OURS;
    while (answer_next(&answer)) {
        int64_t theirs = answer_number(&answer);
        bool is_live = answer_number(&answer) > store->options.clock();
        struct text text = answer_text(&answer);
        done = theirs == CLAIM_DONE ? text : done;
        *state = theirs == CLAIM_MADE && is_live ? TASK_THEIRS : *state;
    }
    if (success && done.start != NULL && !answer.cursor.failed) {
        *state = TASK_DONE;
        *result = memory_format("%.*s", (int)done.size, done.start);
    }
    return answer_end(&answer, success, error);
}

bool claim_task(struct clickhouse *store, struct shared_task *task, int64_t lease,
                const struct progress *progress, enum task_state *state, char **result,
                struct error *error)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        arc4random_buf(&task->owner, sizeof task->owner);
        if (attempt > 0) {
            usleep((useconds_t)(task->owner % (attempt * LONGEST_PAUSE / MICROSECOND)));
        }
        bool success = read_claims(store, task, progress, state, result, error);
        if (!success || *state != TASK_OURS) {
            return success;
        }
        success = write_claim(store, task, CLAIM_MADE, lease, "", error) &&
                  read_claims(store, task, progress, state, result, error);
        if (success && *state == TASK_OURS) {
            return true;
        }
        clickhouse_finish_task(&store->store, task, NULL);
        if (!success || *state == TASK_DONE) {
            return success;
        }
    }
    return true;
}

bool clickhouse_claim_task(struct store *base, struct shared_task *task,
                           const struct progress *progress, enum task_state *state, char **result,
                           struct error *error)
{
    struct clickhouse *store = clickhouse_of(base);
    bool success = claim_task(store, task, LEASE, progress, state, result, error);
    store->counts.tasks_claimed += success && *state == TASK_OURS;
    store->counts.tasks_found += success && *state == TASK_DONE;
    return success;
}

void clickhouse_finish_task(struct store *store, const struct shared_task *task, const char *result)
{
    struct error ignored; // the lease runs out
    write_claim(clickhouse_of(store), task, result != NULL ? CLAIM_DONE : CLAIM_WITHDRAWN, 0,
                result != NULL ? result : "", &ignored);
}
