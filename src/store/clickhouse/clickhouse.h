// The store in ClickHouse, which any number of servers may share.
// docs/reference/clickhouse-tables.md has the design.
#pragma once

#include "store/store.h"

#define CLICKHOUSE_DEFAULT_DATABASE "corecast"

// Where ClickHouse is. What is NULL gets its default. The texts must outlive the store.
struct clickhouse_address {
    ARRAY(const char *) urls; // of its HTTP interface; several are nodes of one cluster
    const char *database;
    const char *cluster; // NULL for a single server
    const char *user;
    const char *password;
    const char *ca_file;
};

// What is 0 gets its default; for retention, that is what the database was last given. An age
// counts from the later of the data's own time and its upload.
struct clickhouse_options {
    struct clickhouse_address address;
    int64_t retention;          // of sums
    int64_t timeline_retention; // of single samples, timelines and spans
    size_t series_limit;
    size_t full_group; // an insert doesn't wait for more writers than this
    // Told of upkeep that failed. May be NULL. Called from any thread.
    void (*log)(const char *line);
    bool has_no_thread;     // only clickhouse_keep_up() does upkeep
    int64_t (*clock)(void); // for tests
};

// Makes or migrates the tables if need be. Upkeep runs on a thread of its own, which takes no
// signals. SIGPIPE must be ignored. NULL on failure.
struct store *clickhouse_open(const struct clickhouse_options *options, struct error *error);

// In a few seconds, whatever still waits for ClickHouse fails. Only closing may follow.
void clickhouse_wind_down(struct store *store);

// The URL and the database, without any login. It lives as long as the store.
const char *clickhouse_name(struct store *store);

// Does all the rollups and retention that there are to do, whoever else may be doing them.
bool clickhouse_keep_up(struct store *store, struct error *error);
