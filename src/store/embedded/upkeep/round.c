#include "store/embedded/upkeep/round.h"

#define LONGEST_LAG (2 * SECOND)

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

bool round_do_chores(struct round *round, int64_t length)
{
    round->deadline = calendar_monotonic() + length;
    struct embedded *store = round->store;
    struct chore chore = {.pending = 1};
    bool success = set_aside_suspects(store, round->error);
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

bool round_keep_to_limit(struct round *round)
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
bool round_run(struct round *round, int64_t length)
{
    struct embedded *store = round->store;
    round->deadline = calendar_monotonic() + length;
    bool has_expired = expire(round);
    bool has_room = round_keep_to_limit(round);
    bool success = round_do_chores(round, length) && set_aside_suspects(store, round->error) &&
                   forget_chores(round);
    graves_sweep(store);
    if (!success || !round->has_more) {
        note_step(store, false);
    }
    return success && has_expired && has_room;
}
