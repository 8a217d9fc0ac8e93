// Makes a bucket's tally, and its rollup where that would save reading.
#include "store/embedded/tally.h"
#include "store/embedded/upkeep/pile.h"
#include "store/embedded/upkeep/upkeep.h"

// A rollup has its own dictionary, which two blocks fewer to read just repay.
#define FEWEST_INPUTS 3
// Fewer blocks get one too if they have many rows, and summing leaves few of those.
#define MANY_ROWS ((size_t)1 << 16)
#define LEAST_SHRINKING 4
// A bucket with more has no rollup, so that memory stays bounded. Lower levels answer for it.
#define ROW_LIMIT ((size_t)1 << 19)
#define DICTIONARY_LIMIT ((size_t)48 << 20)

struct rollup {
    struct job *job;
    block_list inputs;
    size_t input_rows;
    struct tally tally;
    bool overflowed;
    struct draft draft;
};

static bool gather_inputs(void *context, int level, struct interval hours, id_list *taken)
{
    struct rollup *rollup = context;
    struct job *job = rollup->job;
    block_list blocks = blocks_list(job->snapshot.catalog, job->strand->id, level, hours);
    ARRAY_EACH (block, blocks) {
        if (block->kind == KIND_SAMPLES || block->kind == KIND_SUMS) {
            ARRAY_PUSH(rollup->inputs, *block);
            rollup->input_rows += (size_t)block->rows;
        }
        if (level > 0) {
            ARRAY_PUSH(*taken, block->place.hour);
        }
    }
    ARRAY_FREE(blocks);
    return catalog_check(job->snapshot.catalog, job->snapshot.error);
}

// With an input missing there is no rollup, so that reads go down to it, and say that it is.
static bool draft_sums(struct rollup *rollup, struct place place)
{
    struct snapshot *snapshot = &rollup->job->snapshot;
    struct pile *pile = pile_new(KIND_SUMS, rollup->job->strand);
    size_t most_rows =
        rollup->inputs.count >= FEWEST_INPUTS ? ROW_LIMIT : rollup->input_rows / LEAST_SHRINKING;
    enum load load = LOAD_DONE;
    for (size_t index = 0; load == LOAD_DONE && index < rollup->inputs.count; index++) {
        load = pile_add(pile, snapshot, &rollup->inputs.items[index]);
        if (load == LOAD_DONE && (pile_rows(pile) > MINIMUM(most_rows, ROW_LIMIT) ||
                                  pile_weigh(pile) > DICTIONARY_LIMIT)) {
            load = LOAD_MISSING;
        }
    }
    bool success = load == LOAD_DONE
                       ? pile_seal(pile, snapshot->store, place, &rollup->draft, snapshot->error)
                       : load == LOAD_MISSING;
    pile_free(pile);
    return success;
}

static void add_tally(void *context, const struct tally *tally)
{
    struct rollup *rollup = context;
    struct tally *sum = &rollup->tally;
    sum->first = sum->profiles > 0 ? MINIMUM(sum->first, tally->first) : tally->first;
    sum->last = MAXIMUM(sum->last, tally->last);
    sum->profiles += tally->profiles;
    rollup->overflowed |= __builtin_add_overflow(sum->length, tally->length, &sum->length);
    for (size_t type = 0; type < rollup->job->strand->types.count; type++) {
        rollup->overflowed |=
            __builtin_add_overflow(sum->totals[type], tally->totals[type], &sum->totals[type]);
    }
}

static void insert_rollup(struct change *change, struct rollup *rollup, struct place place)
{
    const struct tally *tally = &rollup->tally;
    if (tally->profiles > 0 && !rollup->overflowed) {
        byte_list totals = {0};
        numbers_pack(tally->totals, rollup->job->strand->types.count, &totals);
        sqlite3_stmt *insert =
            QUERY(change->catalog, "INSERT OR REPLACE INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                  place.strand, place.level, place.hour, tally->first, tally->last, tally->profiles,
                  tally->length);
        catalog_bind(insert, 8, bytes_text(totals));
        catalog_finish(change->catalog, insert);
        ARRAY_FREE(totals);
    }
    if (rollup->draft.block.id != 0) {
        change_drop_rollup(change, place);
        change_add(change, &rollup->draft);
    }
}

static bool rollup_prepare(struct rollup *rollup, struct place place)
{
    struct job *job = rollup->job;
    struct interval hours = {place.hour, place.hour + level_hours(place.level)};
    struct interval starts = {hours.start * HOUR, hours.end * HOUR};
    struct tally_walk walk = {&job->snapshot, job->strand, starts, INT64_MAX, add_tally, rollup};
    return job->strand->types.count == 0 ||
           (tally_walk(&walk, place.level - 1) &&
            levels_cover(place.level - 1, hours, gather_inputs, rollup) &&
            ((rollup->inputs.count < FEWEST_INPUTS && rollup->input_rows < MANY_ROWS) ||
             draft_sums(rollup, place)));
}

bool rollup_make(struct job *job, const struct chore *chore)
{
    struct embedded *store = job->snapshot.store;
    struct rollup rollup = {.job = job};
    bool is_blocked = chore_is_blocked(job->snapshot.catalog, chore->place);
    bool success = is_blocked || rollup_prepare(&rollup, chore->place);
    if (success) {
        // Any upload since the snapshot has left a chore pending, which blocks this one.
        struct change change = change_begin(store);
        if (is_blocked || chore_is_blocked(change.catalog, chore->place)) {
            chore_cancel(change.catalog, chore, store->options.clock());
        } else {
            insert_rollup(&change, &rollup, chore->place);
            chore_finish(change.catalog, chore, store->options.clock());
        }
        success = change_commit(&change, job->snapshot.error);
    }
    draft_free(&rollup.draft, store);
    ARRAY_FREE(rollup.inputs);
    return success;
}
