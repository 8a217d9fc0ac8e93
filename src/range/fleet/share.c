#include "range/fleet/share.h"

#include "range/fleet/verdict_text.h"

static void remember(struct fleet_share *share, struct fleet_key key,
                     const struct fleet_verdict *verdict)
{
    if (share->cache != NULL) {
        fleet_cache_keep(share->cache, key, verdict);
    }
}

static enum task_state ask_store(struct fleet_share *share, struct fleet_claim *claim,
                                 struct fleet_verdict *verdict)
{
    enum task_state state = TASK_OURS;
    char *result = NULL;
    struct error ignored; // a store may still be read while it takes no writes
    share->is_alone =
        !store_claim_task(share->store, &claim->task, share->progress, &state, &result, &ignored);
    claim->is_held = !share->is_alone && state == TASK_OURS;
    if (share->is_alone || (state == TASK_DONE && !fleet_verdict_parse(verdict, result))) {
        state = TASK_OURS;
    }
    if (state == TASK_DONE) {
        remember(share, claim->key, verdict);
    }
    free(result);
    return state;
}

enum task_state fleet_share_claim(struct fleet_share *share, struct fleet_claim *claim,
                                  struct fleet_key key, struct fleet_verdict *verdict)
{
    if (claim->is_held && fleet_keys_equal(claim->key, key)) {
        return TASK_OURS;
    }
    fleet_share_release(share, claim);
    *claim = (struct fleet_claim){key, .task.key = {key.low, key.high}};
    if (share->cache != NULL && fleet_cache_find(share->cache, key, verdict)) {
        return TASK_DONE;
    }
    return share->is_alone ? TASK_OURS : ask_store(share, claim, verdict);
}

void fleet_share_finish(struct fleet_share *share, struct fleet_claim *claim,
                        const struct fleet_verdict *verdict)
{
    remember(share, claim->key, verdict);
    if (claim->is_held) {
        char *result = fleet_verdict_format(verdict);
        store_finish_task(share->store, &claim->task, result);
        free(result);
        claim->is_held = false;
    }
}

void fleet_share_release(struct fleet_share *share, struct fleet_claim *claim)
{
    if (claim->is_held) {
        store_finish_task(share->store, &claim->task, NULL);
        claim->is_held = false;
    }
}
