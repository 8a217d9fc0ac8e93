#include "store/embedded/upkeep.h"

#include <malloc.h>

#define TICK (250 * MILLISECOND)
#define PAUSE_AFTER_FAILURE (2 * SECOND)
#define ROUND_LENGTH SECOND // so that compaction and retention take turns
#define LONGEST_LAG (2 * SECOND)
#define LOG_SIZE_LIMIT ((int64_t)32 << 20)
#define LOG_WAIT_MILLISECONDS 100
#define BUSY_SLACK ((int64_t)64 << 20) // free pages that uploads will soon use again
#define EVICTED_SHARE 20               // of the limit, beyond what it takes to get under it

struct round {
    struct embedded *store;
    int64_t horizon;  // chores that are due by then are done
    int64_t deadline; // by the monotonic clock
    bool has_more;
    struct error *error;
};

static bool round_goes_on(struct round *round)
{
    bool is_late = calendar_monotonic() > round->deadline;
    round->has_more |= is_late;
    return !is_late && !progress_is_cancelled(&round->store->upkeep_progress);
}

static bool set_aside(struct embedded *store, const struct block *block, struct error *error)
{
    struct change change = change_begin(store);
    bool is_sound =
        FETCH(change.catalog, "SELECT state = ? FROM blocks WHERE id = ?", BLOCK_SOUND, block->id);
    if (is_sound) {
        change_mark(&change, block, BLOCK_LOST);
    }
    if (is_sound && block->place.level > 0) {
        EXECUTE(change.catalog, "DELETE FROM blocks WHERE id = ?", block->id);
        chore_request(change.catalog, block->place, store->options.clock());
    }
    bool success = change_commit(&change, error);
    if (success && is_sound) {
        disk_set_aside(&store->disk, block->id);
        embedded_count(store, &store->counts.damaged, 1);
        embedded_log(store, "%s is damaged or missing, and was set aside. %s",
                     block_name(block).text,
                     block->place.level > 0 ? "It was a rollup, and will be made again."
                                            : "Answers that lack it will say so.");
    }
    return success;
}

static bool set_aside_suspects(struct embedded *store, struct error *error)
{
    pthread_mutex_lock(&store->lock);
    block_list suspects = store->suspects;
    store->suspects = (block_list){0};
    pthread_mutex_unlock(&store->lock);
    bool success = true;
    ARRAY_EACH (suspect, suspects) {
        success = success && set_aside(store, suspect, error);
    }
    ARRAY_FREE(suspects);
    return success;
}

// Also lets one group of uploads through, if they wait.
static void note_step(struct embedded *store, bool is_behind)
{
    pthread_mutex_lock(&store->lock);
    store->is_behind = is_behind;
    pthread_cond_broadcast(&store->upkeep_stepped);
    pthread_mutex_unlock(&store->lock);
}

static bool do_chore(struct embedded *store, const struct chore *chore, struct error *error)
{
    struct job job;
    bool success = job_begin(&job, store, chore->place.strand, error) &&
                   (chore->place.level == 0 ? merge_hour(&job, chore) : rollup_make(&job, chore));
    success = job_end(&job, success);
    embedded_count(store, &store->counts.compactions, success);
    if (!success && error->kind != ERROR_CANCELLED) {
        // One that always fails mustn't hold up the others.
        struct change change = change_begin(store);
        chore_postpone(change.catalog, chore, store->options.clock());
        change_commit(&change, &(struct error){0});
    }
    graves_sweep(store);
    return success;
}

// `chore->pending` is 0 if there is none.
static bool find_chore(struct round *round, int64_t horizon, struct chore *chore)
{
    struct snapshot snapshot;
    *chore = (struct chore){0};
    bool success = snapshot_begin(&snapshot, round->store, NULL, round->error);
    if (success) {
        chore_find(snapshot.catalog, horizon, chore);
    }
    return snapshot_end(&snapshot, success);
}

static bool do_chores(struct round *round)
{
    struct embedded *store = round->store;
    struct chore chore = {.pending = 1};
    bool success = true;
    while (success && chore.pending > 0 && round_goes_on(round)) {
        success = find_chore(round, round->horizon, &chore);
        note_step(store, chore.pending > 0 && chore.place.level == 0 &&
                             chore.due < store->options.clock() - LONGEST_LAG);
        success = success && (chore.pending == 0 || do_chore(store, &chore, round->error));
    }
    return success;
}

static bool forget_chores(struct round *round)
{
    struct snapshot snapshot;
    int64_t horizon = round->horizon == INT64_MAX ? INT64_MAX : round->store->options.clock();
    bool success = snapshot_begin(&snapshot, round->store, NULL, round->error);
    bool has_stale = success && chores_have_stale(snapshot.catalog, horizon);
    success = snapshot_end(&snapshot, success);
    if (!success || !has_stale) {
        return success;
    }
    struct change change = change_begin(round->store);
    chores_forget_stale(change.catalog, horizon);
    return change_commit(&change, round->error);
}

static bool expire(struct round *round)
{
    bool has_stepped = true;
    bool success = true;
    while (success && has_stepped && round_goes_on(round)) {
        success = retention_expire(round->store, &has_stepped, round->error);
    }
    return success;
}

// Uploads shrink severalfold when they are merged, so that comes before anything is given up.
// Writes wait meanwhile, or they might keep it from ever ending.
static bool merge_to_fit(struct round *round, int64_t limit)
{
    struct embedded *store = round->store;
    struct chore chore;
    struct error unused; // if it fails, making room may help
    int64_t began = store->options.clock();
    bool goes_on = true;
    while (goes_on && space_used(store) > limit) {
        note_step(store, true);
        goes_on = find_chore(round, began + CHORE_LONGEST_WAIT, &chore) && chore.pending > 0 &&
                  chore.place.level == 0 && do_chore(store, &chore, &unused) &&
                  store->options.clock() < began + 10 * ROUND_LENGTH;
    }
    return space_used(store) <= limit;
}

static bool keep_to_limit(struct round *round)
{
    struct embedded *store = round->store;
    int64_t limit = (int64_t)MINIMUM(store->options.disk_limit, INT64_MAX);
    if (limit == 0 || space_used(store) <= limit) {
        return true;
    }
    bool has_stepped = !merge_to_fit(round, limit);
    bool success = true;
    while (success && has_stepped && space_used(store) > limit - limit / EVICTED_SHARE) {
        note_step(store, true);
        success = retention_evict(store, &has_stepped, round->error);
        embedded_count(store, &store->counts.evicted_hours, success && has_stepped);
        graves_sweep(store);
    }
    note_step(store, false);
    return success && space_reclaim(store, 0, round->error);
}

// Retention goes first and on its own, as it may be what lets compaction write again.
static bool run_round(struct round *round, int64_t length)
{
    struct embedded *store = round->store;
    round->deadline = calendar_monotonic() + length;
    bool has_expired = expire(round);
    bool has_room = keep_to_limit(round);
    round->deadline = calendar_monotonic() + length;
    bool success = set_aside_suspects(store, round->error) && do_chores(round) &&
                   set_aside_suspects(store, round->error) && forget_chores(round);
    graves_sweep(store);
    if (!success || !round->has_more) {
        note_step(store, false);
    }
    return success && has_expired && has_room;
}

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
    bool success = run_round(&round, DAY) && keep_to_limit(&round) && tidy(store, error);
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
    bool success = run_round(&round, ROUND_LENGTH);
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
    while (!store->is_closing) {
        pthread_mutex_lock(&store->upkeep_lock);
        int64_t rest = keeper_step(&keeper, store);
        pthread_mutex_unlock(&store->upkeep_lock);
        pthread_mutex_lock(&store->lock);
        if (!store->is_closing && rest > 0) {
            embedded_wait(store, &store->upkeep_woken, rest);
        }
        pthread_mutex_unlock(&store->lock);
    }
    return NULL;
}

bool upkeep_start(struct embedded *store, struct error *error)
{
    store->upkeep_progress.cancelled = &store->is_closing;
    store->has_thread = !store->options.has_no_thread &&
                        pthread_create(&store->upkeep_thread, NULL, keep_store, store) == 0;
    return store->has_thread || store->options.has_no_thread ||
           error_set(error, "Raise the limit on processes.", "can't start the store's thread");
}

void upkeep_stop(struct embedded *store)
{
    if (!store->has_thread) {
        return;
    }
    pthread_mutex_lock(&store->lock);
    store->is_closing = true;
    pthread_cond_signal(&store->upkeep_woken);
    pthread_mutex_unlock(&store->lock);
    pthread_join(store->upkeep_thread, NULL);

    // A moment's work leaves the folder small. Whatever remains is done after the next start.
    struct error unused;
    struct round round = {store, store->options.clock() + CHORE_LONGEST_WAIT,
                          calendar_monotonic() + ROUND_LENGTH, false, &unused};
    store->is_closing = false;
    if (set_aside_suspects(store, &unused) && do_chores(&round) && !round.has_more) {
        space_reclaim(store, 0, &unused);
    }
}
