// Runs statements on ClickHouse, from any thread. One that fails on a node is tried on the others,
// so each must be safe to repeat.
#pragma once

#include <pthread.h>

#include "base/units.h"
#include "store/clickhouse/clickhouse.h"
#include "store/clickhouse/engine/fault.h"
#include "store/clickhouse/engine/sql.h"

enum statement_kind {
    STATEMENT_BARE, // no database, which may not exist, and only what every version can set
    STATEMENT_DEFINE,
    STATEMENT_GLANCE, // a small read, for which little time is given
    STATEMENT_READ,
    STATEMENT_READ_ARRAYS, // rows may be large, so few are taken at a time
    STATEMENT_WRITE,
    STATEMENT_KINDS,
};

// How much time a request is given.
enum allowance {
    ALLOWANCE_PING,
    ALLOWANCE_SHORT,
    ALLOWANCE_LONG,
    ALLOWANCES,
};

struct node {
    const char *url;
    ARRAY(struct http_client *) idle[ALLOWANCES];
};

struct engine {
    struct clickhouse_address address;
    http_header_list settings[STATEMENT_KINDS];
    struct short_text quorum;
    int64_t replicas; // of each shard
    char *weights;    // of the shards, as in "1,1"; NULL for a single server
    int64_t weight;   // their sum
    int64_t version;  // its first number
    char *name;

    pthread_mutex_t lock; // guards the idle clients
    ARRAY(struct node) nodes;
    atomic_size_t preferred;
    atomic_int_fast64_t failures;
    atomic_int_fast64_t deadline; // of every statement, on the monotonic clock
};

// Checks the address, and sends nothing. Close the engine whatever the result.
bool engine_open(struct engine *engine, const struct clickhouse_address *address,
                 struct error *error);
void engine_close(struct engine *engine);

// Once this much time has passed, every statement is cancelled. For any thread.
void engine_wind_down(struct engine *engine, int64_t grace);

struct statement {
    enum statement_kind kind;
    const struct progress *progress; // may be NULL
    enum fault_code fault;           // set by a failure
    bool accepts_lag;                // see lag.h
};

// Each takes the text, and leaves it empty. End the answer whatever the result.
bool engine_select(struct engine *engine, struct statement *statement, sql_text *sql,
                   struct answer *answer, struct error *error);
bool engine_execute(struct engine *engine, struct statement *statement, sql_text *sql,
                    struct error *error);

// `sql` is the INSERT up to its format.
bool engine_insert(struct engine *engine, sql_text *sql, byte_list rows, struct error *error);

// In settings.c. Asks what the server is, and sets what each kind of statement is sent with.
bool engine_learn(struct engine *engine, struct error *error);
