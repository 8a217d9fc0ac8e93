#include "store/clickhouse/upkeep/keeper.h"

#include "store/clickhouse/claims.h"
#include "store/clickhouse/schema.h"
#include "store/clickhouse/write/admission.h"

#define ROUND_LENGTH (600 * SECOND)
#define FIRST_PAUSE (5 * SECOND)
#define GRACE (5 * SECOND) // for statements under way when the store is to close
#define PAUSE_AFTER_FAILURE (30 * SECOND)

bool keeping_share(struct keeping *keeping, uint64_t name, bool (*step)(void *context),
                   void *context)
{
    if (keeping->round == 0) {
        return step(context);
    }
    struct store *store = &keeping->store->store;
    struct shared_task task = {.key = {hash_number(name, (uint64_t)keeping->round), 0}};
    enum task_state state = TASK_THEIRS;
    char *result = NULL;
    bool success = claim_task(keeping->store, &task, ROUND_LENGTH, &keeping->progress, &state,
                              &result, keeping->error);
    free(result);
    if (success && state == TASK_OURS) {
        success = step(context);
        store_finish_task(store, &task, success ? "" : NULL);
    }
    return success;
}

static bool expire(void *keeping)
{
    return keeping_expire(keeping);
}

// A newer corecast's rows may refer to what this one would drop, so upkeep is then left to it.
static bool do_round(struct keeping *keeping)
{
    struct clickhouse *store = keeping->store;
    int64_t today = store->options.clock() / DAY;
    // Whatever the rounds miss is rolled up before it expires.
    struct interval days = {keeping->round == 0 ? 0 : today - 1, today + 1};
    size_t series = 0;
    return schema_check(&store->engine, &keeping->progress, keeping->error) &&
           admission_count_series(store, &keeping->progress, &series, keeping->error) &&
           keeping_roll_up(keeping, days, true) &&
           policy_read(store, &keeping->progress, &keeping->policy, keeping->error) &&
           keeping_share(keeping, 0, expire, keeping);
}

bool clickhouse_keep_up(struct store *store, struct error *error)
{
    return do_round(&(struct keeping){clickhouse_of(store), .error = error});
}

static void note_failure(struct clickhouse *store, const struct error *error)
{
    store->counts.failed_upkeep++;
    char *line = memory_format("upkeep failed, and will be tried again: %s. %s", error->cause,
                               error->remedy);
    if (store->options.log != NULL) {
        store->options.log(line);
    }
    free(line);
}

// Rounds start by the clock, so that the servers take them on together.
static void *keep_store(void *context)
{
    struct clickhouse *store = context;
    struct error error;
    struct keeping keeping = {store, {.cancelled = &store->keeper.closing}, .error = &error};
    for (int64_t pause = FIRST_PAUSE; worker_rest(&store->keeper, calendar_monotonic() + pause);) {
        keeping.round = store->options.clock() / ROUND_LENGTH;
        bool success = do_round(&keeping);
        if (!success && !store->keeper.closing) {
            note_failure(store, &error);
        }
        int64_t next = (keeping.round + 1) * ROUND_LENGTH - store->options.clock();
        pause = success ? CLAMP(next, SECOND, ROUND_LENGTH) : PAUSE_AFTER_FAILURE;
    }
    return NULL;
}

bool keeper_start(struct clickhouse *store, struct error *error)
{
    return worker_start(&store->keeper, keep_store, store, error);
}

void clickhouse_wind_down(struct store *store)
{
    engine_wind_down(&clickhouse_of(store)->engine, GRACE);
}

void keeper_stop(struct clickhouse *store)
{
    clickhouse_wind_down(&store->store);
    worker_join(&store->keeper);
}
