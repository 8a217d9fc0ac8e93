// Merges an hour's blocks of each kind, so that its uploads share one dictionary.
#include "store/embedded/upkeep/pile.h"
#include "store/embedded/upkeep/upkeep.h"

// These bound the memory that merging a block takes, and reading it.
#define ROW_LIMIT ((size_t)1 << 18)
#define DICTIONARY_LIMIT ((size_t)16 << 20)

static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = left;
    const struct block *b = right;
    return a->extent.start != b->extent.start ? ORDER(a->extent.start, b->extent.start)
                                              : ORDER(a->id, b->id);
}

static bool replace_inputs(struct job *job, struct pile *pile)
{
    const struct block *first = pile->inputs.items;
    if (pile->inputs.count == 0 || (pile->inputs.count == 1 && !(first->flags & BLOCK_FRESH))) {
        return true;
    }
    struct embedded *store = job->snapshot.store;
    bool is_full = pile_rows(pile) >= ROW_LIMIT * 3 / 4 || pile_weigh(pile) >= DICTIONARY_LIMIT;
    struct draft draft = {.block.flags = is_full ? BLOCK_FULL : 0};
    bool success = pile_seal(pile, store, first->place, &draft, job->snapshot.error);
    if (success) {
        struct change change = change_begin(store);
        ARRAY_EACH (input, pile->inputs) {
            change_drop(&change, input);
        }
        change_add(&change, &draft);
        success = change_commit(&change, job->snapshot.error);
    }
    draft_free(&draft, store);
    return success;
}

static bool has_room(struct pile *pile, const struct block *block)
{
    return pile->inputs.count == 0 || (pile_rows(pile) + (size_t)block->rows <= ROW_LIMIT &&
                                       pile_weigh(pile) < DICTIONARY_LIMIT);
}

static size_t count_rows(const block_list *blocks, size_t first)
{
    size_t rows = 0;
    for (size_t index = first; index < blocks->count && rows < ROW_LIMIT; index++) {
        rows += MINIMUM((size_t)blocks->items[index].rows, ROW_LIMIT);
    }
    return MINIMUM(rows, ROW_LIMIT);
}

static bool merge_kind(struct job *job, const block_list *blocks, enum block_kind kind)
{
    block_list open = {0};
    bool has_fresh = false;
    ARRAY_EACH (block, *blocks) {
        if (block->kind == kind && block->state == BLOCK_SOUND && !(block->flags & BLOCK_FULL)) {
            ARRAY_PUSH(open, *block);
            has_fresh |= (block->flags & BLOCK_FRESH) != 0;
        }
    }
    bool success = true;
    for (size_t next = 0; success && has_fresh && next < open.count;) {
        struct pile *pile = pile_new(kind, job->strand);
        pile->expected_rows = count_rows(&open, next);
        while (success && next < open.count && has_room(pile, &open.items[next])) {
            success = pile_add(pile, &job->snapshot, &open.items[next++]) != LOAD_FAILED;
        }
        success = success && replace_inputs(job, pile);
        pile_free(pile);
    }
    ARRAY_FREE(open);
    return success;
}

bool merge_hour(struct job *job, const struct chore *chore)
{
    struct snapshot *snapshot = &job->snapshot;
    block_list blocks = blocks_list_hour(snapshot->catalog, chore->place);
    ARRAY_SORT(blocks, compare_blocks);
    bool success = catalog_check(snapshot->catalog, snapshot->error) &&
                   merge_kind(job, &blocks, KIND_SAMPLES) &&
                   merge_kind(job, &blocks, KIND_SCHEDULE) && merge_kind(job, &blocks, KIND_SPANS);
    ARRAY_FREE(blocks);
    if (!success) {
        return false;
    }
    struct change change = change_begin(snapshot->store);
    chore_finish(change.catalog, chore, snapshot->store->options.clock());
    return change_commit(&change, snapshot->error);
}
