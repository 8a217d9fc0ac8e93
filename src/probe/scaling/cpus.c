#include "probe/scaling/cpus.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "base/rank.h"
#include "base/units.h"

#define CHAIN_STEPS 200000
#define CHAIN_TRIALS 60

cpu_set_t cpus_set(const int32_t *cpus, size_t count)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (size_t index = 0; index < count; index++) {
        CPU_SET(cpus[index], &set);
    }
    return set;
}

struct chain {
    pthread_t thread;
    int32_t cpu;
    atomic_size_t *unfinished;
    int64_t median;
};

static int64_t chain_time(void)
{
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    uint64_t value = 3;
    for (int step = 0; step < CHAIN_STEPS; step++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return (end.tv_sec - start.tv_sec) * SECOND + end.tv_nsec - start.tv_nsec;
}

// It keeps its CPU busy until the last one is done, so that each is timed beside all the others.
static void *chain_run(void *context)
{
    struct chain *chain = context;
    cpu_set_t set = cpus_set(&chain->cpu, 1);
    sched_setaffinity(0, sizeof set, &set);
    int64_t times[CHAIN_TRIALS];
    for (size_t trial = 0; trial < CHAIN_TRIALS; trial++) {
        times[trial] = chain_time();
    }
    rank_sort(times, CHAIN_TRIALS);
    chain->median = MAXIMUM(times[CHAIN_TRIALS / 2], 1);
    atomic_fetch_sub(chain->unfinished, 1);
    while (atomic_load(chain->unfinished) > 0) {
        chain_time();
    }
    return NULL;
}

double cpus_measure_speed(const int32_t *cpus, size_t count)
{
    struct chain *chains = NEW(struct chain, count);
    atomic_size_t unfinished = count;
    size_t started = 0;
    for (; started < count; started++) {
        chains[started] = (struct chain){.cpu = cpus[started], .unfinished = &unfinished};
        if (pthread_create(&chains[started].thread, NULL, chain_run, &chains[started]) != 0) {
            break;
        }
    }
    atomic_fetch_sub(&unfinished, count - started);
    double speed = 0;
    for (size_t index = 0; index < started; index++) {
        pthread_join(chains[index].thread, NULL);
        speed += CHAIN_STEPS / (double)chains[index].median / (double)started;
    }
    free(chains);
    return speed;
}
