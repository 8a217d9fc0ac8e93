// Rollups and retention in ClickHouse.
#include <pthread.h>

#include "base/calendar.h"
#include "clickhouse_rig.h"
#include "store/common/limits.h"

#define KEEPERS 3

static void write_late(struct store *store, specimen_list *stored, size_t beside)
{
    struct interval interval = stored->items[beside].interval;
    ARRAY_PUSH(*stored, specimen_make(1000 + stored->count, 0, SPECIMEN_TIMED, interval));
    specimens_write(store, &(specimen_list){&ARRAY_LAST(*stored), 1, 1});
}

static void pass_days(struct store *store, int64_t days)
{
    clickhouse_rig.now += days * A_DAY;
    clickhouse_rig_keep_up(store);
}

static void check_sums(struct store *store, const specimen_list *stored)
{
    const char *route = "route";
    oracle_check_samples(store, stored, 0, ALL_TIME, &CPU);
    oracle_check_samples(store, stored, 0, ALL_TIME,
                         &(struct sample_request){.type = "cpu", .kept_labels = {&route, 1, 1}});
    oracle_check_totals(store, stored, ALL_TIME, 0);
    oracle_check_totals(store, stored, (struct interval){SPECIMEN_EPOCH + 1, INT64_MAX}, A_DAY);
}

static void repeats_and_late_uploads_count_once_beside_rollups(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *store = clickhouse_rig_open();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 4);
    specimens_write(store, &stored);
    clickhouse_rig_keep_up(store);
    assert_int_equal(clickhouse_rig_count(store, "rollups"), 4);

    // A repeat on a later day mustn't make it seem that the first has expired.
    clickhouse_rig.now += A_DAY;
    specimens_write(store, &stored);
    write_late(store, &stored, 2);
    oracle_check_samples(store, &stored, 0, ALL_TIME,
                         &(struct sample_request){"cpu", .keeps_times = true});

    // One from a server whose clock is behind is in another partition, and no merge ever drops it.
    clickhouse_rig.now -= 2 * A_DAY;
    specimens_write(store, &stored);
    clickhouse_rig.now += 2 * A_DAY;
    assert_in_range(clickhouse_rig_count(store, "uploads"), 10, 14);
    check_sums(store, &stored);
    clickhouse_rig_keep_up(store);
    check_sums(store, &stored);
    assert_int_equal(clickhouse_rig_count(store, "rollups FINAL WHERE members = 2"), 1);
    store_close(store);
    ARRAY_FREE(stored);
}

static void timelines_expire_before_sums_and_then_all_goes(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *store = clickhouse_rig_open();
    // They are over a year old already, so their age must count from now.
    specimen_list stored = specimen_make_hours(0, SPECIMEN_RECORDING, 0, 6);
    specimens_write(store, &stored);
    pass_days(store, DEFAULT_TIMELINE_RETENTION_DAYS);
    oracle_check_timelines(store, &stored, 0, ALL_TIME);

    pass_days(store, 1);
    assert_int_equal(clickhouse_rig_count(store, "uploads"), 0);
    check_sums(store, &stored);
    oracle_check_series(store, &stored, ALL_TIME);
    struct interval hours = {SPECIMEN_EPOCH + AN_HOUR, SPECIMEN_EPOCH + 4 * AN_HOUR};
    oracle_check_samples(store, &stored, 0, hours, &CPU);
    oracle_expect_no_timelines(store, "timelines have expired", "spans have expired");
    oracle_read(store, (struct interval){0, SPECIMEN_EPOCH + SECOND}, &CPU, "coarser");
    oracle_read(store, hours, &(struct sample_request){"cpu", .keeps_times = true},
                "without times");
    oracle_read(store, hours, &(struct sample_request){"cpu", .least_rate = 1}, "by weight");

    pass_days(store, DEFAULT_RETENTION_DAYS - DEFAULT_TIMELINE_RETENTION_DAYS - 1);
    check_sums(store, &stored);
    pass_days(store, 2);
    oracle_check_series(store, &(specimen_list){0}, ALL_TIME);
    assert_int_equal(clickhouse_rig_count(store, "rollups") + clickhouse_rig_count(store, "words") +
                         clickhouse_rig_count(store, "strands"),
                     0);

    // What is sent again needs its words again, and what is still missing is told of.
    stored.count = 1;
    specimens_write(store, &stored);
    assert_int_equal(oracle_read(store, ALL_TIME, &CPU, "uploads have expired").total,
                     sums_expect(&stored, 0, ALL_TIME, &CPU).total);
    store_close(store);
    ARRAY_FREE(stored);
}

static void an_hour_that_has_partly_expired_stays_exact(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *store = clickhouse_rig_open();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 2);
    specimens_write(store, &stored);
    clickhouse_rig.now += 3 * A_DAY;
    write_late(store, &stored, 0);
    pass_days(store, DEFAULT_TIMELINE_RETENTION_DAYS - 1);
    assert_int_equal(clickhouse_rig_count(store, "uploads"), 1);
    check_sums(store, &stored);

    // As many uploads as the rollup has, but others; and one that only a rollup remembers.
    write_late(store, &stored, 0);
    specimens_write(store, &(specimen_list){&stored.items[1], 1, 1});
    check_sums(store, &stored);
    specimens_write(store, &stored);
    check_sums(store, &stored);
    pass_days(store, DEFAULT_TIMELINE_RETENTION_DAYS + 1);
    assert_int_equal(clickhouse_rig_count(store, "uploads"), 0);
    check_sums(store, &stored);
    store_close(store);
    ARRAY_FREE(stored);
}

static void a_server_whose_clock_is_ahead_drops_nothing(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    clickhouse_rig.now = calendar_now();
    struct store *store = clickhouse_rig_open();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 2);
    specimens_write(store, &stored);
    pass_days(store, 365);
    assert_int_equal(clickhouse_rig_count(store, "uploads"), stored.count);
    check_sums(store, &stored);
    store_close(store);
    ARRAY_FREE(stored);
}

static void a_server_without_the_flags_keeps_what_another_was_told_to(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *untold = clickhouse_rig_open();
    clickhouse_rig.options.timeline_retention = 100 * A_DAY;
    store_close(clickhouse_rig_open());
    specimen_list stored = specimen_make_hours(0, SPECIMEN_RECORDING, 0, 1);
    specimens_write(untold, &stored);
    pass_days(untold, 90);
    oracle_check_timelines(untold, &stored, 0, ALL_TIME);

    clickhouse_rig.options.timeline_retention = A_DAY;
    clickhouse_rig.options.retention = 200 * A_DAY;
    store_close(clickhouse_rig_open());
    pass_days(untold, 0);
    assert_int_equal(clickhouse_rig_count(untold, "uploads"), 0);
    check_sums(untold, &stored);
    store_close(untold);
    ARRAY_FREE(stored);
}

static atomic_bool is_over;

static void *keep_up_apart(void *store)
{
    struct error error;
    bool success = true;
    while (success && !is_over) {
        success = clickhouse_keep_up(store, &error);
    }
    return success ? store : NULL;
}

static void servers_that_roll_up_at_once_agree(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *stores[KEEPERS];
    pthread_t threads[KEEPERS];
    for (size_t index = 0; index < KEEPERS; index++) {
        stores[index] = clickhouse_rig_open();
        pthread_create(&threads[index], NULL, keep_up_apart, stores[index]);
    }
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 2);
    specimens_write(stores[0], &stored);
    for (size_t step = 0; step < 8; step++) {
        write_late(stores[step % KEEPERS], &stored, step % 2);
        oracle_check_samples(stores[(step + 1) % KEEPERS], &stored, 0, ALL_TIME, &CPU);
        oracle_check_totals(stores[(step + 1) % KEEPERS], &stored, ALL_TIME, AN_HOUR);
    }
    is_over = true;
    for (size_t index = 0; index < KEEPERS; index++) {
        void *outcome = NULL;
        pthread_join(threads[index], &outcome);
        assert_non_null(outcome);
    }
    pass_days(stores[0], DEFAULT_TIMELINE_RETENTION_DAYS + 1);
    check_sums(stores[1], &stored);
    for (size_t index = 0; index < KEEPERS; index++) {
        store_close(stores[index]);
    }
    ARRAY_FREE(stored);
}

static void labels_with_many_values_stay_out_of_rollups(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *store = clickhouse_rig_open();
    const struct sample_request labelled = {.type = "cpu", .keeps_labels = true};
    specimen_write_requests(store, SPECIMEN_EPOCH, 3000, 7);
    clickhouse_rig_keep_up(store);
    assert_int_equal(clickhouse_rig_count(store, "rollups WHERE length(stacks) < 10"), 1);
    assert_int_equal(oracle_read(store, ALL_TIME, &labelled, NULL).count, 3000);
    pass_days(store, DEFAULT_TIMELINE_RETENTION_DAYS + 1);
    assert_int_equal(oracle_read(store, ALL_TIME, &labelled, "labels with them").cpu[0][0], 21000);
    store_close(store);
}

static void a_sum_past_63_bits_is_refused_and_never_wraps(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *store = clickhouse_rig_open();
    const int64_t large = INT64_MAX / 3 * 2;
    for (int64_t second = 0; second < 3; second++) {
        specimen_write_requests(store, SPECIMEN_EPOCH + second * SECOND, 1, large);
    }
    struct interval first = {SPECIMEN_EPOCH, SPECIMEN_EPOCH + SECOND};
    assert_int_equal(oracle_read(store, first, &CPU, NULL).cpu[0][0], large);
    for (int pass = 0; pass < 2; pass++) {
        struct sums sums;
        struct error error;
        assert_false(sums_read(store, 0, ALL_TIME, &CPU, NULL, &sums, &error));
        assert_non_null(strstr(error.cause, "63 bits"));
        struct store_read read = specimen_read(0, ALL_TIME, NULL);
        total_list totals;
        assert_false(store_list_totals(store, &read, "cpu", AN_HOUR, &totals, &error));
        assert_non_null(strstr(error.cause, "63 bits"));
        ARRAY_FREE(totals);
        ARRAY_FREE(read.series);
        pass_days(store, DEFAULT_TIMELINE_RETENTION_DAYS + 1);
    }
    store_close(store);
}

static enum task_state claim(struct store *store, struct shared_task *task, const char *expected)
{
    enum task_state state = TASK_OURS;
    char *result = NULL;
    struct error error;
    ASSERT_WORKS(store_claim_task(store, task, NULL, &state, &result, &error), error);
    assert_string_equal(result != NULL ? result : "none", expected);
    free(result);
    return state;
}

static void a_task_has_one_owner_until_it_gives_up_or_dies(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *store = clickhouse_rig_open();
    struct shared_task first = {.key = {1, 2}};
    struct shared_task second = first;
    assert_int_equal(claim(store, &first, "none"), TASK_OURS);
    assert_int_equal(claim(store, &second, "none"), TASK_THEIRS);
    store_finish_task(store, &first, NULL);
    assert_int_equal(claim(store, &second, "none"), TASK_OURS);
    clickhouse_rig.now += AN_HOUR;
    assert_int_equal(claim(store, &first, "none"), TASK_OURS);
    store_finish_task(store, &first, "it's \\ done");
    assert_int_equal(claim(store, &second, "it's \\ done"), TASK_DONE);
    assert_int_equal(claim(store, &(struct shared_task){.key = {1, 3}}, "none"), TASK_OURS);
    store_close(store);
}

static void after_a_newer_corecast_has_migrated_writes_go_on_and_upkeep_stops(void **state)
{
    (void)state;
    clickhouse_rig_reset();
    struct store *store = clickhouse_rig_open();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 1);
    clickhouse_rig_run(store, "ALTER TABLE uploads ADD COLUMN later Int64 AFTER service");
    clickhouse_rig_run(store, "INSERT INTO versions SELECT 2, cluster_name, weights, place"
                              " FROM versions");
    specimens_write(store, &stored);
    oracle_check_samples(store, &stored, 0, ALL_TIME, &CPU);
    clickhouse_rig.now += 100 * A_DAY;
    struct error error;
    assert_false(clickhouse_keep_up(store, &error));
    assert_non_null(strstr(error.cause, "version 2"));
    assert_int_equal(clickhouse_rig_count(store, "uploads"), 1);
    store_close(store);
    ARRAY_FREE(stored);
}

int main(void)
{
    clickhouse_rig_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeats_and_late_uploads_count_once_beside_rollups),
        cmocka_unit_test(timelines_expire_before_sums_and_then_all_goes),
        cmocka_unit_test(an_hour_that_has_partly_expired_stays_exact),
        cmocka_unit_test(a_server_whose_clock_is_ahead_drops_nothing),
        cmocka_unit_test(a_server_without_the_flags_keeps_what_another_was_told_to),
        cmocka_unit_test(servers_that_roll_up_at_once_agree),
        cmocka_unit_test(labels_with_many_values_stay_out_of_rollups),
        cmocka_unit_test(a_sum_past_63_bits_is_refused_and_never_wraps),
        cmocka_unit_test(after_a_newer_corecast_has_migrated_writes_go_on_and_upkeep_stops),
        cmocka_unit_test(a_task_has_one_owner_until_it_gives_up_or_dies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
