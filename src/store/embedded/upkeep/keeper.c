// When rounds of upkeep run: on the store's own thread, on demand, and once more at closing.
#include <malloc.h>

#include "store/embedded/upkeep/round.h"

#define TICK (250 * MILLISECOND)
#define PAUSE_AFTER_FAILURE (2 * SECOND)
#define LOG_SIZE_LIMIT ((int64_t)32 << 20)
#define LOG_WAIT_MILLISECONDS 100
#define BUSY_SLACK ((int64_t)64 << 20) // free pages that uploads will soon use again

// Gives back the disk and the memory that the last burst of work took.
static bool tidy(struct embedded *store, struct error *error)
{
    bool success = space_reclaim(store, 0, error);
    space_trim_log(store, 0);
    malloc_trim(0);
    return success;
}

bool embedded_keep_up(struct store *base, struct error *error)
{
    struct embedded *store = embedded_of(base);
    struct round round = {.store = store, .horizon = INT64_MAX, .error = error};
    pthread_mutex_lock(&store->upkeep_lock);
    bool success = round_run(&round, DAY) && round_keep_to_limit(&round) && tidy(store, error);
    pthread_mutex_unlock(&store->upkeep_lock);
    return success;
}

// It changes with every commit and every read but upkeep's own.
static int64_t count_activity(struct embedded *store)
{
    pthread_mutex_lock(&store->lock);
    int64_t activity = store->commits + store->reads + (int64_t)store->snapshots.count;
    pthread_mutex_unlock(&store->lock);
    return activity;
}

// Room is short on a full disk, and may be near a limit on size.
static int64_t find_slack(struct embedded *store)
{
    uint64_t limit = store->options.disk_limit;
    if (!disk_check_room(&store->disk, &(struct error){0})) {
        return 0;
    }
    return limit > 0 ? (int64_t)MINIMUM(limit / EVICTED_SHARE, (uint64_t)BUSY_SLACK) : BUSY_SLACK;
}

struct keeper {
    int64_t activity; // after the round before
    int64_t tidied;   // the activity when it last tidied
    bool is_failing;
};

// Returns how long to rest.
static int64_t keeper_step(struct keeper *keeper, struct embedded *store)
{
    struct error error;
    struct round round = {.store = store, .horizon = store->options.clock(), .error = &error};
    bool success = round_run(&round, ROUND_LENGTH);
    int64_t slack = find_slack(store);
    int64_t activity = count_activity(store);
    if (activity == keeper->activity && activity != keeper->tidied) {
        success = tidy(store, &error) && success;
        activity = count_activity(store);
        keeper->tidied = success ? activity : keeper->tidied;
    } else if (activity != keeper->activity) {
        success = space_reclaim(store, slack, &error) && success;
    }
    keeper->activity = activity;
    // Readers that keep overlapping would let the log grow without end.
    if (disk_file_size(&store->disk, CATALOG_NAME "-wal") > MINIMUM(LOG_SIZE_LIMIT, slack)) {
        space_trim_log(store, LOG_WAIT_MILLISECONDS);
    }
    if (!success && error.kind != ERROR_CANCELLED) {
        embedded_count(store, &store->counts.failed_upkeep, 1);
        if (!keeper->is_failing) {
            embedded_log(store, "Upkeep failed, and will be tried again: %s. %s", error.cause,
                         error.remedy);
        }
    }
    keeper->is_failing = !success;
    if (!success) {
        return PAUSE_AFTER_FAILURE;
    }
    return round.has_more ? 0 : TICK;
}

static void *keep_store(void *context)
{
    struct embedded *store = context;
    struct keeper keeper = {.tidied = -1};
    for (int64_t rest = 0; worker_rest(&store->keeper, calendar_monotonic() + rest);) {
        pthread_mutex_lock(&store->upkeep_lock);
        rest = keeper_step(&keeper, store);
        pthread_mutex_unlock(&store->upkeep_lock);
    }
    return NULL;
}

bool upkeep_start(struct embedded *store, struct error *error)
{
    return store->options.has_no_thread || worker_start(&store->keeper, keep_store, store, error);
}

void upkeep_stop(struct embedded *store)
{
    if (!store->keeper.running) {
        return;
    }
    worker_join(&store->keeper);

    // A moment's work leaves the folder small. Whatever remains is done after the next start.
    struct error unused;
    struct round round = {store, store->options.clock() + CHORE_LONGEST_WAIT, .error = &unused};
    store->keeper.closing = false; // or it would cancel this too
    if (round_do_chores(&round, ROUND_LENGTH) && !round.has_more) {
        space_reclaim(store, 0, &unused);
    }
}
