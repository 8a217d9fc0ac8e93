// The latest verdicts, by a hash of what each was computed from. A range that moves with the clock
// keeps its busiest windows for hours, so a page that asks again seldom waits for a replay.
#pragma once

#include <pthread.h>

#include "range/fleet/verdict.h"
#include "range/forecast/forecast.h"

#define FLEET_CACHE_SIZE 1024

struct fleet_key {
    uint64_t low;
    uint64_t high;
};

static inline bool fleet_keys_equal(struct fleet_key one, struct fleet_key other)
{
    return one.low == other.low && one.high == other.high;
}

struct fleet_cache_entry {
    struct fleet_key key;
    uint64_t used; // by the cache's clock
    struct fleet_verdict verdict;
};

// Start it with FLEET_CACHE_EMPTY. Any thread may use it.
struct fleet_cache {
    pthread_mutex_t lock;
    uint64_t clock;
    ARRAY(struct fleet_cache_entry) entries;
};
#define FLEET_CACHE_EMPTY                                                                          \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

// Of work that has read its windows.
struct fleet_key fleet_key_of(const struct range_forecast *work);

// Each copies the verdict.
bool fleet_cache_find(struct fleet_cache *cache, struct fleet_key key,
                      struct fleet_verdict *verdict);
void fleet_cache_keep(struct fleet_cache *cache, struct fleet_key key,
                      const struct fleet_verdict *verdict);
