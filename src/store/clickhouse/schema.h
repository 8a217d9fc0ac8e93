#pragma once

#include "store/clickhouse/engine/engine.h"

// Brings the database to this version's tables. Any number of servers may do so at once. One that
// is newer, or was made for another cluster, is refused unchanged.
bool schema_prepare(struct engine *engine, struct error *error);

// Fails if a newer corecast has migrated the database since.
bool schema_check(struct engine *engine, const struct progress *progress, struct error *error);

// The rows have all the columns that this version knows, in order. With none, nothing is sent.
bool schema_insert(struct engine *engine, const char *table, byte_list rows, struct error *error);

// Drops one day of a table, on every node.
bool schema_drop_day(struct engine *engine, const char *table, int64_t day,
                     const struct progress *progress, struct error *error);
