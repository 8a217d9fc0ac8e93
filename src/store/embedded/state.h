// What the parts of the embedded store share.
#pragma once

#include "base/worker.h"
#include "store/backend.h"
#include "store/common/commit_queue.h"
#include "store/embedded/block.h"
#include "store/embedded/embedded.h"

// A file that no snapshot from commit number `commit` on refers to.
struct grave {
    int64_t id;
    int64_t commit;
};

struct embedded {
    struct store store;
    struct embedded_options options;
    struct disk disk;
    atomic_int_fast64_t next_id;
    struct commit_queue queue;

    pthread_mutex_t change_lock; // held through a change, and guards these
    struct catalog *writer;
    int64_t series_count; // -1 when it must be counted again

    pthread_mutex_t upkeep_lock; // held through a round of upkeep
    struct worker keeper;
    struct progress upkeep_progress; // cancelled by closing

    pthread_mutex_t lock; // held briefly, and guards all the rest
    pthread_cond_t upkeep_stepped;
    bool is_behind; // upkeep is, so writes wait for it
    ARRAY(struct catalog *) idle_readers;
    int64_t commits;
    int64_t reads;     // but for upkeep's own
    id_list snapshots; // for each that is open, how many commits it is sure to see
    ARRAY(struct grave) graves;
    block_list suspects; // found damaged, and not yet set aside
    int64_t file_bytes;  // of the files that the catalog refers to
    struct {
        int64_t compactions;
        int64_t failed_upkeep;
        int64_t damaged;
        int64_t evicted_hours;
    } counts;
};

static inline struct embedded *embedded_of(struct store *store)
{
    return (struct embedded *)store;
}

void embedded_log(const struct embedded *store, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Adds to one of `counts`.
void embedded_count(struct embedded *store, int64_t *counter, int64_t added);

// What a file takes of the disk.
static inline int64_t file_footprint(int64_t size)
{
    return (size + 4095) / 4096 * 4096;
}

__typeof__(store_write) embedded_write;
__typeof__(store_list_series) embedded_list_series;
__typeof__(store_stream_samples) embedded_stream_samples;
__typeof__(store_list_totals) embedded_list_totals;
__typeof__(store_list_stretches) embedded_list_stretches;
__typeof__(store_read_timelines) embedded_read_timelines;
__typeof__(store_read_spans) embedded_read_spans;
