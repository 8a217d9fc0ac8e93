// Whatever fails and whenever the process dies, each upload is there whole and once, or not at all,
// and one that was acknowledged is there until it expires.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

#define KILLS 25
#define PACE (6 * AN_HOUR) // how far the clock moves for each upload
#define KEPT_UPLOADS 12

// Those before `first` may have expired, and those from `acknowledged` on may not have arrived.
// Each has a start of its own, and they are in order.
static void check_survivors(struct store *store, const specimen_list *sent, size_t first,
                            size_t acknowledged)
{
    struct store_read read = specimen_read(-1, ALL_TIME, NULL);
    total_list totals;
    struct error error;
    ASSERT_WORKS(store_list_totals(store, &read, "cpu", 0, &totals, &error), error);
    specimen_list found = {0};
    for (size_t index = 0; index < sent->count; index++) {
        bool is_there = found.count < totals.count &&
                        totals.items[found.count].start == sent->items[index].interval.start;
        assert_true(is_there || index < first || index >= acknowledged);
        if (is_there) {
            ARRAY_PUSH(found, sent->items[index]);
        }
    }
    assert_int_equal(found.count, totals.count);
    struct sums expected = sums_expect(&found, -1, ALL_TIME, &CPU);
    struct sums sums;
    ASSERT_WORKS(sums_read(store, -1, ALL_TIME, &CPU, NULL, &sums, &error), error);
    assert_memory_equal(&sums, &expected, offsetof(struct sums, sources));
    ARRAY_FREE(found);
    ARRAY_FREE(totals);
    ARRAY_FREE(read.series);
}

static void close_and_check(struct store *store)
{
    store_close(store);
    int64_t used = rig_measure("store").bytes;
    assert_int_equal(rig_check(rig.options.folder), used);
}

static struct specimen make_nth(size_t number)
{
    int64_t start = SPECIMEN_EPOCH + (int64_t)number * AN_HOUR * 3 / 4;
    return specimen_make(number, 0, SPECIMEN_RECORDING, (struct interval){start, start + SECOND});
}

// A stage starts from the folder that the one before it left.
static const struct stage {
    size_t uploads; // how many have been sent by its end
    bool keeps_up;
    int64_t day;
    size_t expired;
} STAGES[] = {
    {.uploads = 4},                   // the catalog is made, too
    {.uploads = 4, .keeps_up = true}, // a merge of two, and a rollup of three hours
    {.uploads = 4, .keeps_up = true, .day = DEFAULT_TIMELINE_RETENTION_DAYS},
    {.uploads = 4, .keeps_up = true, .day = DEFAULT_RETENTION_DAYS, .expired = 4},
};

// Returns how many uploads have been acknowledged.
static size_t attempt_stage(struct store *store, const struct stage *stage,
                            const specimen_list *sent, size_t acknowledged)
{
    struct write_result result;
    struct error error;
    while (acknowledged < sent->count &&
           specimen_write(store, &sent->items[acknowledged], &result, &error)) {
        assert_false(rig.is_unsynced);
        acknowledged++;
    }
    if (acknowledged < sent->count || (stage->keeps_up && !embedded_keep_up(store, &error))) {
        assert_int_equal(error.kind, ERROR_UNAVAILABLE);
    }
    return acknowledged;
}

// Returns whether the stage got as far as the failure.
static bool run_stage(const struct stage *stage, const specimen_list *sent, struct interval failing)
{
    rig_copy("before", "store");
    rig.operations = 0;
    rig.page_writes = 0;
    rig.failing = failing;
    struct error error;
    struct store *store = embedded_open(&rig.options, &error);
    size_t acknowledged = stage > STAGES ? stage[-1].uploads : 0;
    if (store != NULL) {
        acknowledged = attempt_stage(store, stage, sent, acknowledged);
    }
    if (failing.end == INT64_MAX) {
        store_close(store);
        store = NULL;
    }
    bool has_failed = rig.operations > failing.start;
    rig.failing = (struct interval){0};
    store = store != NULL ? store : rig_open();
    check_survivors(store, sent, stage->expired, acknowledged);

    assert_int_equal(attempt_stage(store, stage, sent, acknowledged), sent->count);
    specimen_list left = {sent->items + stage->expired, sent->count - stage->expired, 0};
    oracle_check_samples(store, &left, 0, ALL_TIME, &CPU);
    if (stage->day == 0) {
        oracle_check_timelines(store, &left, 0, ALL_TIME);
    }
    close_and_check(store);
    return has_failed;
}

static void fail_each_operation(bool stays_failed)
{
    rig_reset();
    // The pages of one commit fail alike, and trying them all takes half a minute.
    rig.page_stride = getenv("CORECAST_EVERY_FAULT") != NULL ? 1 : 23;
    rig_copy("store", "before");
    int64_t began = rig.now;
    specimen_list sent = {0};
    for (const struct stage *stage = STAGES; stage < STAGES + COUNT_OF(STAGES); stage++) {
        while (sent.count < stage->uploads) {
            struct specimen next = make_nth(sent.count);
            ARRAY_PUSH(sent, next);
        }
        rig.now = began + stage->day * A_DAY;
        int64_t number = 0;
        while (run_stage(stage, &sent,
                         (struct interval){number, stays_failed ? INT64_MAX : number + 1})) {
            number++;
        }
        print_message("stage %d has %d operations\n", (int)(stage - STAGES), (int)number);
        assert_true(number > 2);
        rig_copy("store", "before");
    }
    ARRAY_FREE(sent);
}

static void goes_on_after_any_one_failure(void **state)
{
    (void)state;
    fail_each_operation(false);
}

static void restarts_after_the_disk_dies_at_any_point(void **state)
{
    (void)state;
    fail_each_operation(true);
}

static void *keep_up_for_ever(void *store)
{
    while (embedded_keep_up(store, &(struct error){0})) {
    }
    _exit(1);
}

static void write_for_ever(atomic_size_t *acknowledged, int64_t began)
{
    struct error error;
    struct store *store = embedded_open(&rig.options, &error);
    pthread_t thread;
    bool success = store != NULL && pthread_create(&thread, NULL, keep_up_for_ever, store) == 0;
    while (success) {
        struct specimen specimen = make_nth(*acknowledged);
        rig.now = began + (int64_t)*acknowledged * PACE;
        success = specimen_write(store, &specimen, &(struct write_result){0}, &error);
        *acknowledged += success;
        usleep(3000); // or upkeep would never get as far as rollups
    }
    _exit(1);
}

static void survives_being_killed(void **state)
{
    (void)state;
    rig_reset();
    rig.options.retention = KEPT_UPLOADS * PACE;
    rig.options.timeline_retention = rig.options.retention / 2;
    atomic_size_t *acknowledged =
        mmap(NULL, sizeof *acknowledged, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct random random = {1};
    specimen_list sent = {0};
    for (int kills = 0; kills < KILLS || sent.count < 4 * KEPT_UPLOADS; kills++) {
        pid_t child = fork();
        if (child == 0) {
            write_for_ever(acknowledged, rig.now);
        }
        assert_true(child > 0);
        usleep(random_below(&random, 60000));
        kill(child, SIGKILL);
        int status = 0;
        waitpid(child, &status, 0);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        while (sent.count <= *acknowledged) {
            struct specimen next = make_nth(sent.count);
            ARRAY_PUSH(sent, next);
        }
        // Half of the time, the next child finds the folder as this one left it.
        if (random_below(&random, 2) == 0) {
            struct store *store = rig_open();
            check_survivors(store, &sent, sent.count - MINIMUM(sent.count, KEPT_UPLOADS),
                            *acknowledged);
            close_and_check(store);
        }
    }
    munmap(acknowledged, sizeof *acknowledged);
    ARRAY_FREE(sent);
}

// The commit of a killed process may be in the page cache alone, and a repeat writes nothing.
static void syncs_a_log_that_it_finds(void **state)
{
    (void)state;
    rig_reset();
    struct store *store = rig_open();
    struct specimen specimen = make_nth(0);
    specimen_list sent = {&specimen, 1, 0};
    specimens_write(store, &sent);
    rig_copy("store", "killed");
    store_close(store);
    rig_copy("killed", "store");
    rig.is_unsynced = true;
    store = rig_open();
    assert_int_equal(attempt_stage(store, STAGES, &sent, 0), 1);
    store_close(store);
}

int main(void)
{
    rig_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(survives_being_killed),
        cmocka_unit_test(syncs_a_log_that_it_finds),
        cmocka_unit_test(goes_on_after_any_one_failure),
        cmocka_unit_test(restarts_after_the_disk_dies_at_any_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
