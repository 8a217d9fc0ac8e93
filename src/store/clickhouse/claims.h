#pragma once

#include "store/clickhouse/state.h"

// As store_claim_task(). After `lease`, others take the owner for dead.
bool claim_task(struct clickhouse *store, struct shared_task *task, int64_t lease,
                const struct progress *progress, enum task_state *state, char **result,
                struct error *error);
