// What the parts of the ClickHouse store share. None of it is needed to answer rightly.
#pragma once

#include <xxhash.h>

#include "base/worker.h"
#include "store/backend.h"
#include "store/clickhouse/engine/engine.h"
#include "store/clickhouse/tables.h"
#include "store/common/commit_queue.h"
#include "store/common/times.h"

#define KNOWN_SLOTS ((size_t)1 << 20)

struct clickhouse {
    struct store store;
    struct clickhouse_options options;
    struct engine engine;
    atomic_int_fast64_t timeline_retention; // the database's, as last read
    struct commit_queue queue;
    bool was_crowded; // the last commit was; only a leader uses it

    // Marks of the dictionaries' rows that this server has written. A forgotten one is written
    // again.
    _Atomic uint64_t *known;

    struct worker keeper;

    struct {
        atomic_int_fast64_t series; // as last counted
        atomic_int_fast64_t rollups;
        atomic_int_fast64_t dropped_days;
        atomic_int_fast64_t failed_upkeep;
        atomic_int_fast64_t tasks_claimed;
        atomic_int_fast64_t tasks_found;
    } counts;
};

static inline struct clickhouse *clickhouse_of(struct store *store)
{
    return (struct clickhouse *)store;
}

// Hashes are stored, so they are the same on every machine and in every release.
static inline uint64_t hash_text(struct text text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.start, text.size, seed);
}

static inline uint64_t hash_number(uint64_t number, uint64_t seed)
{
    number = htole64(number);
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

static inline uint64_t service_hash(const char *name)
{
    return hash_text(text_of(name), 0);
}

static inline uint64_t trace_hash(const uint64_t *trace_id)
{
    return hash_number(trace_id[0], trace_id[1]);
}

static inline bool mark_is_known(const struct clickhouse *store, uint64_t mark)
{
    return atomic_load_explicit(&store->known[mark % KNOWN_SLOTS], memory_order_relaxed) == mark;
}

static inline void mark_remember(struct clickhouse *store, uint64_t mark)
{
    atomic_store_explicit(&store->known[mark % KNOWN_SLOTS], mark, memory_order_relaxed);
}

__typeof__(store_write) clickhouse_write;
__typeof__(store_list_series) clickhouse_list_series;
__typeof__(store_stream_samples) clickhouse_stream_samples;
__typeof__(store_list_totals) clickhouse_list_totals;
__typeof__(store_list_stretches) clickhouse_list_stretches;
__typeof__(store_read_timelines) clickhouse_read_timelines;
__typeof__(store_read_spans) clickhouse_read_spans;
__typeof__(store_claim_task) clickhouse_claim_task;
__typeof__(store_finish_task) clickhouse_finish_task;
