#include "probe/machine/burst.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "base/calendar.h"

#define SHORTEST_PIECE (20 * MICROSECOND) // long enough to hide the reading of the clock
#define LONGEST_PIECE (80 * MICROSECOND)
#define INTERRUPTED_PIECE (250 * MICROSECOND)
#define WARM_UP (500 * MICROSECOND)

void ledger_credit(struct ledger *ledger, int64_t start, int64_t end, double work)
{
    if (end - start >= INTERRUPTED_PIECE) {
        return;
    }
    for (int64_t window = MAXIMUM(start, 0) / WINDOW; window < BURST_MOST_WINDOWS; window++) {
        int64_t overlap = MINIMUM(end, (window + 1) * WINDOW) - MAXIMUM(start, window * WINDOW);
        if (overlap <= 0) {
            return;
        }
        ledger->work[window] += work * (double)overlap / (double)(end - start);
        ledger->worked[window] += overlap;
    }
}

void tally_add(struct tally *tally, const struct ledger *ledgers, size_t count, int windows)
{
    for (int window = 0; window < windows; window++) {
        double rate = 0;
        bool is_whole = true;
        for (size_t index = 0; index < count; index++) {
            rate += ledgers[index].work[window] / WINDOW;
            is_whole = is_whole && ledgers[index].worked[window] == WINDOW;
            tally->worked += (double)ledgers[index].worked[window];
            tally->watched += WINDOW;
        }
        tally->best = MAXIMUM(tally->best, rate);
        if (is_whole) {
            ARRAY_PUSH(tally->whole, rate);
        }
    }
}

static int compare_rates(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

double tally_rate(struct tally *tally, double quantile)
{
    if (tally->whole.count == 0) {
        return tally->best;
    }
    ARRAY_SORT(tally->whole, compare_rates);
    return tally->whole.items[(size_t)(quantile * (double)(tally->whole.count - 1))];
}

struct held_thread {
    pthread_t thread;
    void (*work)(void *context, size_t index);
    void *context;
    size_t index;
};

static void *held_thread_run(void *argument)
{
    const struct held_thread *held = argument;
    held->work(held->context, held->index);
    return NULL;
}

// Returns an errno.
static int held_thread_start(struct held_thread *held, int32_t cpu)
{
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    cpu_set_t *set = memory_new(1, size);
    CPU_SET_S(cpu, size, set);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, size, set);
    int fault = pthread_create(&held->thread, &attributes, held_thread_run, held);
    pthread_attr_destroy(&attributes);
    free(set);
    return fault;
}

// `release`, which may be NULL, lets the threads end when not all of them could start.
static bool threads_run(const int32_t *cpus, size_t count, struct held_thread model,
                        void (*release)(void *context), struct error *error)
{
    struct held_thread *threads = NEW(struct held_thread, count);
    size_t running = 0;
    int fault = 0;
    while (running < count && fault == 0) {
        threads[running] = model;
        threads[running].index = running;
        fault = held_thread_start(&threads[running], cpus[running]);
        running += fault == 0;
    }
    if (fault != 0 && release != NULL) {
        release(model.context);
    }
    for (size_t index = 0; index < running; index++) {
        pthread_join(threads[index].thread, NULL);
    }
    free(threads);
    return fault == 0 ||
           error_set(error, "Raise the limit on threads, or allow fewer CPUs with taskset.",
                     "can't start a thread on CPU %d: %s", cpus[running], strerror(fault));
}

bool cpus_run(const int32_t *cpus, size_t count, void (*work)(void *context, size_t index),
              void *context, struct error *error)
{
    return threads_run(cpus, count, (struct held_thread){.work = work, .context = context}, NULL,
                       error);
}

struct race {
    const struct burst *burst;
    struct ledger *ledgers;
    atomic_size_t arrived;
    _Atomic int64_t origin; // of the first window; 0 until the last thread has arrived
};

static void race_open(void *context)
{
    struct race *race = context;
    atomic_store(&race->origin, calendar_monotonic() + WARM_UP);
}

static void race_run(void *context, size_t index)
{
    struct race *race = context;
    const struct burst *burst = race->burst;
    if (atomic_fetch_add(&race->arrived, 1) + 1 == burst->count) {
        race_open(race);
    }
    struct ledger ledger = {0};
    uint64_t turns = 1;
    int64_t origin = 0;
    for (int64_t start = calendar_monotonic();
         origin == 0 || start < origin + burst->windows * WINDOW;) {
        double work = burst->advance(burst->context, index, turns);
        int64_t end = calendar_monotonic();
        origin = atomic_load(&race->origin);
        if (origin != 0) {
            ledger_credit(&ledger, start - origin, end - origin, work);
        }
        if (end - start < SHORTEST_PIECE) {
            turns *= 2;
        } else if (end - start > LONGEST_PIECE && turns > 1) {
            turns /= 2;
        }
        start = end;
    }
    race->ledgers[index] = ledger;
}

bool burst_run(const struct burst *burst, struct tally *tally, struct error *error)
{
    struct race race = {.burst = burst, .ledgers = NEW(struct ledger, burst->count)};
    struct held_thread model = {.work = race_run, .context = &race};
    bool ran = threads_run(burst->cpus, burst->count, model, race_open, error);
    tally_add(tally, race.ledgers, burst->count, burst->windows);
    free(race.ledgers);
    return ran;
}
