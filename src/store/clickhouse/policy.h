// Retention belongs to the database. Else one server that was started without the flags would drop
// what the others were told to keep.
#pragma once

#include "store/clickhouse/state.h"

struct policy {
    int64_t retention;
    int64_t timeline_retention;
};

// Each is as it was last given to any server, or else the default.
bool policy_read(struct clickhouse *store, const struct progress *progress, struct policy *policy,
                 struct error *error);

// Records whatever this server was given.
bool policy_declare(struct clickhouse *store, struct error *error);
