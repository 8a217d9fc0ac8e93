#include "base/worker.h"

#include "base/thread.h"
#include "base/units.h"

bool worker_start(struct worker *worker, void *(*run)(void *context), void *context,
                  struct error *error)
{
    worker->running = thread_start(&worker->thread, run, context, error);
    return worker->running;
}

void worker_lock(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
}

void worker_unlock(struct worker *worker)
{
    pthread_mutex_unlock(&worker->lock);
}

void worker_notify(struct worker *worker)
{
    pthread_cond_broadcast(&worker->changed);
}

bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline)
{
    if (deadline == INT64_MAX) {
        return pthread_cond_wait(condition, lock) == 0;
    }
    struct timespec until = {deadline / SECOND, deadline % SECOND};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}

bool worker_wait(struct worker *worker, int64_t deadline)
{
    return condition_wait(&worker->changed, &worker->lock, deadline);
}

bool worker_rest(struct worker *worker, int64_t deadline)
{
    worker_lock(worker);
    while (!worker->closing && worker_wait(worker, deadline)) {
    }
    worker_unlock(worker);
    return !worker->closing;
}

void worker_close(struct worker *worker)
{
    worker_lock(worker);
    worker->closing = true;
    worker_notify(worker);
    worker_unlock(worker);
}

void worker_join(struct worker *worker)
{
    worker_close(worker);
    if (worker->running) {
        pthread_join(worker->thread, NULL);
        worker->running = false;
    }
}
