#include "server/lanes.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "base/waiting.h"
#include "base/worker.h"
#include "server/footprint.h"

#define THREAD_IDLE_TIME (2 * SECOND)
// glibc caches up to 230 kB of freed blocks for a thread, and gives them back only when it ends.
#define JOBS_OF_THREAD 16
#define BUSY_TICK (10 * MILLISECOND)
#define IDLE_TICK SECOND
#define TRIM_INTERVAL (100 * MILLISECOND)

TAILQ_HEAD(job_list, job);

struct plan {
    const char *name;
    size_t width; // how many jobs compute at once
    size_t thread_limit;
    size_t queue_limit;
    int niceness;
};

struct pool {
    struct plan plan;
    struct lanes *lanes;
    struct job_list queue;
    pthread_cond_t startable;
    size_t queued;
    size_t running;
    size_t computing; // of those
    size_t threads;
    size_t sleepers; // of those
};

// The keeper's lock guards all of it.
struct lanes {
    struct lanes_options options;
    struct worker keeper; // watches memory
    struct pool pools[LANE_COUNT];
    struct job_list running; // the oldest first
    size_t jobs;             // queued, running or finishing
    size_t footprint;        // at the keeper's last look
    bool keeper_dozes;
    bool is_closed;
};

static bool is_memory_tight(const struct lanes *lanes)
{
    return footprint_measure() > lanes->options.memory_limit / 4 * 3;
}

static bool can_start(const struct pool *pool)
{
    return pool->queued > 0 && pool->computing < pool->plan.width &&
           (pool->running == 0 || !is_memory_tight(pool->lanes));
}

static void *work(void *context);

// Finds a thread for the next job. If none can be made, the keeper tries again.
static void rouse(struct pool *pool)
{
    if (!can_start(pool)) {
        return;
    }
    pthread_t thread;
    struct error unused;
    if (pool->sleepers > 0) {
        pthread_cond_signal(&pool->startable);
    } else if (pool->threads == pool->running && pool->threads < pool->plan.thread_limit &&
               thread_start(&thread, work, pool, &unused)) {
        pthread_detach(thread);
        pool->threads++;
    }
}

static void step_aside(void *context)
{
    struct job *job = context;
    struct pool *pool = job->pool;
    worker_lock(&pool->lanes->keeper);
    pool->computing -= job->computes;
    job->computes = false;
    rouse(pool);
    worker_unlock(&pool->lanes->keeper);
}

// Drops the lock meanwhile.
static void run_job(struct pool *pool, struct job *job)
{
    struct lanes *lanes = pool->lanes;
    TAILQ_REMOVE(&pool->queue, job, link);
    TAILQ_INSERT_TAIL(&lanes->running, job, link);
    pool->queued--;
    pool->running++;
    pool->computing++;
    job->computes = true;
    job->had_room = lanes->footprint < lanes->options.memory_limit / 2;
    rouse(pool);
    worker_unlock(&lanes->keeper);

    waiting_watch(step_aside, job);
    lanes->options.run(job);
    waiting_watch(NULL, NULL);

    worker_lock(&lanes->keeper);
    TAILQ_REMOVE(&lanes->running, job, link);
    pool->running--;
    pool->computing -= job->computes;
    lanes->options.finish(job);
    lanes->jobs--;
}

// False if the thread is no longer needed.
static bool wait_for_job(struct pool *pool)
{
    struct worker *keeper = &pool->lanes->keeper;
    int64_t deadline = calendar_monotonic() + THREAD_IDLE_TIME;
    bool has_time = true;
    while (!can_start(pool)) {
        if (!has_time || keeper->closing) {
            return false;
        }
        pool->sleepers++;
        has_time = condition_wait(&pool->startable, &keeper->lock, deadline);
        pool->sleepers--;
    }
    return true;
}

static void *work(void *context)
{
    struct pool *pool = context;
    struct worker *keeper = &pool->lanes->keeper;
    prctl(PR_SET_NAME, pool->plan.name);
    if (pool->plan.niceness > 0) {
        // On Linux this is the thread's alone, and that of the threads that it starts.
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, getpid()) + pool->plan.niceness);
    }
    worker_lock(keeper);
    for (int jobs = 0; jobs < JOBS_OF_THREAD && wait_for_job(pool); jobs++) {
        run_job(pool, TAILQ_FIRST(&pool->queue));
    }
    pool->threads--;
    rouse(pool);
    worker_notify(keeper);
    worker_unlock(keeper);
    return NULL;
}

static void evict(struct job *job, enum eviction reason)
{
    job->eviction = reason;
    *job->cancelled = true;
}

// What needs much memory runs long. Until that job has ended, it is chosen again, and no other.
static void evict_oldest(struct lanes *lanes)
{
    struct job *oldest = NULL;
    size_t count = 0;
    for (struct job *job = TAILQ_FIRST(&lanes->running); job != NULL; job = TAILQ_NEXT(job, link)) {
        if (job->pool != &lanes->pools[LANE_QUICK]) {
            oldest = oldest == NULL && job->computes ? job : oldest;
            count++;
        }
    }
    if (oldest != NULL && !*oldest->cancelled) {
        evict(oldest, count == 1 && oldest->had_room ? EVICTION_TOO_LARGE : EVICTION_CROWDED);
    }
}

// A cancelled job ends at once, so it needn't wait for its turn, and keep its place from others.
static void clear_cancelled(struct pool *pool)
{
    struct job *job = TAILQ_FIRST(&pool->queue);
    while (job != NULL) {
        struct job *next = TAILQ_NEXT(job, link);
        if (*job->cancelled) {
            TAILQ_REMOVE(&pool->queue, job, link);
            pool->queued--;
            pool->lanes->jobs--;
            pool->lanes->options.finish(job);
        }
        job = next;
    }
}

static void trim(struct lanes *lanes)
{
    worker_unlock(&lanes->keeper);
    footprint_trim();
    worker_lock(&lanes->keeper);
}

// Memory that is free but not yet given back is no reason to cancel anything.
static void *keep(void *context)
{
    struct lanes *lanes = context;
    int64_t trimmed = 0;
    worker_lock(&lanes->keeper);
    while (!lanes->keeper.closing) {
        lanes->keeper_dozes = lanes->jobs == 0;
        int64_t tick = lanes->keeper_dozes ? IDLE_TICK : BUSY_TICK;
        bool is_idle =
            !worker_wait(&lanes->keeper, calendar_monotonic() + tick) && lanes->keeper_dozes;
        lanes->footprint = footprint_measure();
        bool is_over = lanes->footprint > lanes->options.memory_limit;
        if (is_idle || is_over ||
            (calendar_monotonic() - trimmed > TRIM_INTERVAL && is_memory_tight(lanes))) {
            trim(lanes);
            trimmed = calendar_monotonic();
        }
        if (is_over && footprint_measure() > lanes->options.memory_limit) {
            evict_oldest(lanes);
        }
        for (struct pool *pool = lanes->pools; pool < lanes->pools + LANE_COUNT; pool++) {
            clear_cancelled(pool);
            rouse(pool);
        }
    }
    worker_unlock(&lanes->keeper);
    return NULL;
}

static size_t find_width(void)
{
    cpu_set_t allowed;
    size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return CLAMP(cpus, 2, 16);
}

size_t lanes_count_writers(void)
{
    return 32 * find_width();
}

struct lanes *lanes_start(const struct lanes_options *options, struct error *error)
{
    size_t width = find_width();
    const struct plan plans[LANE_COUNT] = {
        [LANE_QUICK] = {"quick", 4, 4, 64, 0},
        // Most of its threads wait for one commit, which they share.
        [LANE_INGEST] = {"ingest", width, lanes_count_writers(), 128 * width, 0},
        [LANE_QUERY] = {"query", 2 * width, 2 * width, 128, 0},
        // One forecast uses every CPU.
        [LANE_FORECAST] = {"forecast", 2, 2, 16, 15},
    };
    struct lanes *lanes = NEW(struct lanes, 1);
    lanes->options = *options;
    TAILQ_INIT(&lanes->running);
    for (size_t index = 0; index < LANE_COUNT; index++) {
        struct pool *pool = &lanes->pools[index];
        *pool = (struct pool){.plan = plans[index], .lanes = lanes};
        TAILQ_INIT(&pool->queue);
        pthread_cond_init(&pool->startable, NULL);
    }
    lanes->keeper = WORKER_IDLE;
    if (!worker_start(&lanes->keeper, keep, lanes, error)) {
        lanes_free(lanes);
        return NULL;
    }
    return lanes;
}

bool lanes_submit(struct lanes *lanes, enum lane lane, struct job *job, struct error *error)
{
    struct pool *pool = &lanes->pools[lane];
    worker_lock(&lanes->keeper);
    bool is_closed = lanes->is_closed;
    bool is_queued = !is_closed && pool->queued < pool->plan.queue_limit;
    if (is_queued) {
        job->pool = pool;
        TAILQ_INSERT_TAIL(&pool->queue, job, link);
        pool->queued++;
        lanes->jobs++;
        rouse(pool);
    }
    if (lanes->keeper_dozes) {
        lanes->keeper_dozes = false;
        worker_notify(&lanes->keeper);
    }
    worker_unlock(&lanes->keeper);
    if (is_closed) {
        error_set(error, "Send it again once the server is back.", "the server is stopping");
        return error_mark(error, ERROR_UNAVAILABLE);
    }
    return is_queued ||
           error_set(error, "Send it again in a moment.", "%zu %s requests are waiting already",
                     pool->plan.queue_limit, pool->plan.name) ||
           error_mark(error, ERROR_BUSY);
}

struct lane_load lanes_load(struct lanes *lanes, enum lane lane)
{
    const struct pool *pool = &lanes->pools[lane];
    worker_lock(&lanes->keeper);
    struct lane_load load = {pool->plan.name, pool->queued, pool->running};
    worker_unlock(&lanes->keeper);
    return load;
}

static void cancel_lane(struct lanes *lanes, enum lane lane)
{
    struct job_list *lists[] = {&lanes->running, &lanes->pools[lane].queue};
    for (size_t index = 0; index < COUNT_OF(lists); index++) {
        for (struct job *job = TAILQ_FIRST(lists[index]); job != NULL;
             job = TAILQ_NEXT(job, link)) {
            if (job->pool == &lanes->pools[lane]) {
                evict(job, EVICTION_STOP);
            }
        }
    }
}

void lanes_close(struct lanes *lanes, int64_t grace)
{
    int64_t deadline = calendar_monotonic() + grace;
    worker_lock(&lanes->keeper);
    lanes->is_closed = true;
    cancel_lane(lanes, LANE_FORECAST);
    while (lanes->jobs > 0) {
        if (calendar_monotonic() >= deadline) {
            cancel_lane(lanes, LANE_QUERY);
        }
        worker_wait(&lanes->keeper, calendar_monotonic() + BUSY_TICK);
    }
    worker_unlock(&lanes->keeper);
}

void lanes_free(struct lanes *lanes)
{
    if (lanes == NULL) {
        return;
    }
    worker_join(&lanes->keeper);
    worker_lock(&lanes->keeper);
    for (struct pool *pool = lanes->pools; pool < lanes->pools + LANE_COUNT; pool++) {
        pthread_cond_broadcast(&pool->startable);
        while (pool->threads > 0) {
            worker_wait(&lanes->keeper, INT64_MAX);
        }
        pthread_cond_destroy(&pool->startable);
    }
    worker_unlock(&lanes->keeper);
    free(lanes);
}
