// Group commit. Each writer joins a queue. Whoever finds no leader commits the whole queue at once,
// so that one commit serves all that came during the last.
#pragma once

#include <pthread.h>

#include "store/store.h"

// One caller's uploads. A store's own struct starts with it.
struct writer {
    struct write_result result;
    struct error *error;
    bool has_failed;

    bool is_done;
    pthread_cond_t woken;
};
typedef ARRAY(struct writer *) writer_list;

struct committer {
    void (*pause)(struct store *store); // comes first, and more may join meanwhile
    // Sets each writer's result. Failing fails them all.
    bool (*commit)(struct store *store, const writer_list *group, struct error *error);
};

struct commit_queue {
    pthread_mutex_t lock;
    writer_list waiting;
    bool has_leader;
    struct write_result results;
    int64_t groups;
    int64_t failures;
};
#define COMMIT_QUEUE_EMPTY ((struct commit_queue){.lock = PTHREAD_MUTEX_INITIALIZER})

// Returns once this thread or another has committed the writer.
bool commit_queue_join(struct commit_queue *queue, const struct committer *committer,
                       struct store *store, struct writer *writer);

size_t commit_queue_count_waiting(struct commit_queue *queue);
void commit_queue_list_metrics(struct commit_queue *queue, store_metric_list *list);
