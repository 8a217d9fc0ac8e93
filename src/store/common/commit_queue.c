#include "store/common/commit_queue.h"

#include "base/waiting.h"

// Called with the lock held.
static void lead(struct commit_queue *queue, const struct committer *committer, struct store *store)
{
    queue->has_leader = true;
    pthread_mutex_unlock(&queue->lock);
    committer->pause(store);
    pthread_mutex_lock(&queue->lock);
    writer_list group = queue->waiting;
    queue->waiting = (writer_list){0};
    pthread_mutex_unlock(&queue->lock);

    struct error error;
    bool success = committer->commit(store, &group, &error);

    pthread_mutex_lock(&queue->lock);
    queue->has_leader = false;
    queue->groups++;
    if (queue->waiting.count > 0) {
        pthread_cond_signal(&queue->waiting.items[0]->woken);
    }
    ARRAY_EACH (member, group) {
        struct writer *writer = *member;
        if (!success) {
            *writer->error = error;
            writer->result = (struct write_result){0};
            writer->has_failed = true;
        }
        queue->results.stored += writer->result.stored;
        queue->results.repeats += writer->result.repeats;
        queue->failures += writer->has_failed;
        writer->is_done = true;
        pthread_cond_signal(&writer->woken);
    }
    ARRAY_FREE(group);
}

bool commit_queue_join(struct commit_queue *queue, const struct committer *committer,
                       struct store *store, struct writer *writer)
{
    waiting_begin();
    pthread_cond_init(&writer->woken, NULL);
    pthread_mutex_lock(&queue->lock);
    ARRAY_PUSH(queue->waiting, writer);
    while (!writer->is_done) {
        if (queue->has_leader) {
            pthread_cond_wait(&writer->woken, &queue->lock);
        } else {
            lead(queue, committer, store);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_destroy(&writer->woken);
    return !writer->has_failed;
}

size_t commit_queue_count_waiting(struct commit_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    size_t count = queue->waiting.count;
    pthread_mutex_unlock(&queue->lock);
    return count;
}

void commit_queue_list_metrics(struct commit_queue *queue, store_metric_list *list)
{
    pthread_mutex_lock(&queue->lock);
    const struct store_metric metrics[] = {
        {"corecast_store_uploads_total", "Uploads stored.", (double)queue->results.stored},
        {"corecast_store_repeats_total", "Uploads that were there already.",
         (double)queue->results.repeats},
        {"corecast_store_commits_total", "Groups of uploads written.", (double)queue->groups},
        {"corecast_store_failed_writes_total", "Writes refused for a limit or a fault.",
         (double)queue->failures},
    };
    pthread_mutex_unlock(&queue->lock);
    ARRAY_APPEND(*list, metrics, COUNT_OF(metrics));
}
