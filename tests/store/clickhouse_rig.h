// Stores in a database of their own, on the ClickHouse that tests/e2e/with-clickhouse has started.
#pragma once

#include "oracle.h"
#include "store/clickhouse/clickhouse.h"

extern struct clickhouse_rig {
    struct clickhouse_options options;
    _Atomic int64_t now;
} clickhouse_rig;

// Without a ClickHouse, it exits as a skipped test.
void clickhouse_rig_start(void);
// Moves to a new database, and puts the clock and the options back as they were.
void clickhouse_rig_reset(void);

struct store *clickhouse_rig_open(void);
void clickhouse_rig_keep_up(struct store *store);

void clickhouse_rig_run(struct store *store, const char *statement);
int64_t clickhouse_rig_count(struct store *store, const char *table);
