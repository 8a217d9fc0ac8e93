// A thread, with the lock and the condition that it shares with those who give it work.
// Deadlines are by calendar_monotonic().
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/calendar.h"
#include "base/error.h"

struct worker {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool running;
    atomic_bool closing; // set under the lock
};
#define WORKER_IDLE                                                                                \
    ((struct worker){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

// The thread takes no signals.
bool worker_start(struct worker *worker, void *(*run)(void *context), void *context,
                  struct error *error);

void worker_lock(struct worker *worker);
void worker_unlock(struct worker *worker);

// Wakes all who wait.
void worker_notify(struct worker *worker);

// With the lock held, waits for a notice. False at the deadline, which may be INT64_MAX for none.
bool worker_wait(struct worker *worker, int64_t deadline);

// The same for another condition that a lock guards.
bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

// Without the lock, waits for the deadline. False as soon as the worker is closing.
bool worker_rest(struct worker *worker, int64_t deadline);

// Sets `closing`. Joining also waits for the thread to end, if there is one.
void worker_close(struct worker *worker);
void worker_join(struct worker *worker);
