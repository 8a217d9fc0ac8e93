// Records this very program with the documented commands, and reads what perf prints.
#include <pthread.h>
#include <time.h>

#include "fixture.h"
#include "formats/perf/script/script.h"

#define SKIPPED 77
#define ROUNDS 5
#define WORK_PER_ROUND (20 * MILLISECOND)
#define WORKER_NAME "my pool: 12"

struct run {
    char folder[32];
    struct interval time; // by the wall clock
    bool has_wake_ups;
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void *work(void *barrier)
{
    pthread_setname_np(pthread_self(), WORKER_NAME);
    for (int round = 1; round <= ROUNDS; round++) {
        pthread_barrier_wait(barrier);
        while (read_clock(CLOCK_THREAD_CPUTIME_ID) < round * WORK_PER_ROUND) {
        }
    }
    return NULL;
}

static int run_workload(void)
{
    pthread_barrier_t barrier;
    pthread_t worker;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&worker, NULL, work, &barrier);
    for (int round = 1; round <= ROUNDS; round++) {
        pthread_barrier_wait(&barrier);
    }
    pthread_join(worker, NULL);
    _exit(0); // the leak checker would start a process of its own
}

// Takes over `command`.
static bool run_command(char *command)
{
    bool success = system(command) == 0;
    free(command);
    return success;
}

static bool record(const struct run *run, const char *program)
{
    return run_command(
        memory_format("perf record -q -N -o %s/perf.data -k mono --switch-events "
                      "-e cpu-clock/period=2000000,call-graph=fp/ %s -- '%s' workload",
                      run->folder, run->has_wake_ups ? "-e sched:sched_waking" : "", program));
}

static void assert_worker_recorded(const struct profile *profile, bool has_wake_ups)
{
    const struct timeline *timeline = profile->timelines.items;
    assert_int_equal(timeline->threads.count, 2);
    assert_string_equal(string_of(profile, timeline->threads.items[1].name), WORKER_NAME);
    int64_t sampled = 0;
    ARRAY_EACH (sample, timeline->samples) {
        assert_int_equal(sample->period, 2 * MILLISECOND);
        sampled += sample->thread == 1 ? sample->period : 0;
    }
    int64_t on_cpu = 0;
    size_t wake_ups = 0;
    ARRAY_EACH (event, timeline->events) {
        wake_ups += event->kind == EVENT_WAKE;
        if (event->thread == 1 && event->kind != EVENT_WAKE && event->kind != EVENT_FORK) {
            int64_t time = event->time - timeline->recorded.items[0].start;
            on_cpu += event->kind == EVENT_SWITCH_IN ? -time : time;
        }
    }
    // Time that a hypervisor takes away shows as time on the CPU, so there is no upper bound.
    assert_true(sampled > 0);
    assert_true(on_cpu >= ROUNDS * WORK_PER_ROUND * 9 / 10);
    assert_true(!has_wake_ups || wake_ups > 0);
}

static void a_real_recording_tells_what_the_program_did(void **state)
{
    const struct run *run = *state;
    assert_true(run_command(
        memory_format("cd %s && " PERF_SCRIPT_COMMAND " -i perf.data > perf.txt", run->folder)));
    char path[64];
    snprintf(path, sizeof path, "%s/perf.txt", run->folder);
    struct profile *profile = profile_new();
    struct error error;
    if (!formats_read_file(profile, path, NULL, &error)) {
        fail_msg("%s", error.cause);
    }
    assert_valid(profile);
    const struct timeline *timeline = profile->timelines.items;
    assert_true(timeline->wall_clock);
    assert_in_range(timeline->recorded.items[0].start, run->time.start, run->time.end);
    assert_in_range(timeline->recorded.items[0].end, run->time.start, run->time.end);
    assert_worker_recorded(profile, run->has_wake_ups);

    snprintf(path, sizeof path, "%s/perf.data", run->folder);
    struct profile *binary = profile_new();
    assert_true(formats_read_file(binary, path, NULL, &error));
    assert_valid(binary);
    assert_worker_recorded(binary, run->has_wake_ups);
    assert_int_equal(binary->timelines.items[0].events.count, timeline->events.count);
    assert_int_equal(binary->timelines.items[0].clock_offset, timeline->clock_offset);
    assert_one_warning(binary, "no names");
    profile_free(binary);
    profile_free(profile);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        return run_workload();
    }
    struct run run = {.folder = "/tmp/corecast-perf-XXXXXX", .has_wake_ups = true};
    if (mkdtemp(run.folder) == NULL) {
        perror("mkdtemp");
        return 1;
    }
    run.time.start = read_clock(CLOCK_REALTIME);
    bool recorded = record(&run, arguments[0]);
    if (!recorded) {
        run.has_wake_ups = false; // tracepoints need more privilege than the rest
        recorded = record(&run, arguments[0]);
    }
    run.time.end = read_clock(CLOCK_REALTIME);

    int status = SKIPPED;
    if (recorded) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(a_real_recording_tells_what_the_program_did, &run),
        };
        status = cmocka_run_group_tests(tests, NULL, NULL);
    } else {
        puts("Skipped: `perf record` is missing or isn't allowed here; its message is above.");
    }
    run_command(memory_format("rm -r %s", run.folder));
    return status;
}
