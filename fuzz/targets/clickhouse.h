// What is asked of the ClickHouse store. The input is an operation's name, and the replies that it
// gets in turn. Each is a mark, a byte for its kind, and the body.
#pragma once

#include "store/clickhouse/clickhouse.h"

#define REPLY_MARK "\n--reply"

enum reply_kind {
    REPLY_OK = '2',
    REPLY_REFUSAL = '5',
    REPLY_UNFRAMED = 'u',
    REPLY_SILENCE = 's',
};

// NULL on failure.
struct store *operation_open_store(const char *url, const char *cluster, int64_t (*clock)(void),
                                   struct error *error);

// The names are listed in seeds/overhear.c. Returns whether it worked.
bool operation_run(struct store *store, struct text name);
