// Rollups, and retention by age and by size.
#include "rig.h"
#include "store/embedded/upkeep/round.h"

static void pass_days(struct store *store, int64_t days)
{
    rig.now += days * A_DAY;
    rig_keep_up(store);
}

static void reads_whole_days_from_rollups(void **state)
{
    (void)state;
    rig_reset();
    struct store *store = rig_open();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 72);
    specimens_write(store, &stored);
    assert_int_equal(oracle_read(store, ALL_TIME, &CPU, NULL).sources, 72);
    rig_keep_up(store);
    assert_int_equal(oracle_read(store, ALL_TIME, &CPU, NULL).sources, 1);

    // A late upload must show at once, though rollups cover its hour.
    struct specimen late = specimen_make(1000, 0, SPECIMEN_TIMED, stored.items[30].interval);
    ARRAY_PUSH(stored, late);
    specimens_write(store, &stored);
    oracle_check_samples(store, &stored, 0, ALL_TIME, &CPU);
    oracle_check_totals(store, &stored, ALL_TIME, 64 * A_DAY);
    rig_keep_up(store);
    oracle_check_samples(store, &stored, 0, ALL_TIME, &CPU);
    assert_int_equal(oracle_read(store, ALL_TIME, &CPU, NULL).sources, 1);
    store_close(store);
    ARRAY_FREE(stored);
}

static double count_pending(struct store *store)
{
    store_metric_list metrics = {0};
    store_list_metrics(store, &metrics);
    double pending = -1;
    ARRAY_EACH (metric, metrics) {
        if (strcmp(metric->name, "corecast_store_pending_compactions") == 0) {
            pending = metric->value;
        }
    }
    ARRAY_FREE(metrics);
    return pending;
}

static void a_rollup_is_pending_only_once_its_hour_is_over(void **state)
{
    (void)state;
    rig_reset();
    rig.now = SPECIMEN_EPOCH + AN_HOUR - 30 * SECOND;
    struct store *store = rig_open();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 1);
    specimens_write(store, &stored);
    assert_int_equal(count_pending(store), 1);

    rig.now += 10 * SECOND;
    struct error error;
    struct round round = {.store = embedded_of(store), .horizon = rig.now, .error = &error};
    assert_true(round_run(&round, A_DAY));
    assert_int_equal(count_pending(store), 0);
    rig.now += 30 * SECOND;
    assert_int_equal(count_pending(store), 1);
    store_close(store);
    ARRAY_FREE(stored);
}

static void timelines_expire_before_sums_and_both_free_space(void **state)
{
    (void)state;
    rig_reset();
    store_close(rig_open());
    int64_t empty = rig_measure("store").bytes;
    struct store *store = rig_open();
    // They are 100 days old already, so their age must count from now.
    specimen_list stored = specimen_make_hours(0, SPECIMEN_RECORDING, 0, 12);
    specimens_write(store, &stored);
    pass_days(store, DEFAULT_TIMELINE_RETENTION_DAYS - 1);
    oracle_check_timelines(store, &stored, 0, ALL_TIME);
    int64_t detailed = rig_measure("store").bytes;

    pass_days(store, 1);
    assert_in_range(rig_measure("store").bytes, empty + 1, detailed - 1);
    const char *route = "route";
    struct interval hours = {SPECIMEN_EPOCH + AN_HOUR, SPECIMEN_EPOCH + 7 * AN_HOUR};
    oracle_check_samples(store, &stored, 0, hours,
                         &(struct sample_request){.type = "cpu", .kept_labels = {&route, 1, 1}});
    oracle_check_totals(store, &stored, hours, 0);
    oracle_expect_no_timelines(store, "timelines have expired", "spans have expired");
    oracle_read(store, (struct interval){0, SPECIMEN_EPOCH + SECOND}, &CPU, "coarser");
    oracle_read(store, hours, &(struct sample_request){"cpu", .keeps_times = true},
                "without times");
    oracle_read(store, hours, &(struct sample_request){"cpu", .least_rate = 1}, "by weight");
    rig_check(rig.options.folder);

    pass_days(store, DEFAULT_RETENTION_DAYS - DEFAULT_TIMELINE_RETENTION_DAYS - 1);
    oracle_check_samples(store, &stored, 0, ALL_TIME, &CPU);
    pass_days(store, 1);
    oracle_check_series(store, &(specimen_list){0}, ALL_TIME);
    store_close(store);
    assert_int_equal(rig_measure("store").bytes, empty);
    ARRAY_FREE(stored);
}

static void an_upload_makes_its_hour_young_again(void **state)
{
    (void)state;
    rig_reset();
    struct store *store = rig_open();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 4);
    specimens_write(store, &stored);
    pass_days(store, 20);
    stored.items[1] = specimen_make(1000, 0, SPECIMEN_TIMED, stored.items[0].interval);
    stored.count = 2;
    specimens_write(store, &stored);
    pass_days(store, 20);
    assert_int_equal(oracle_read(store, ALL_TIME, &CPU, "uploads have expired").total,
                     sums_expect(&stored, 0, ALL_TIME, &CPU).total);
    oracle_check_samples(store, &stored, 0, (struct interval){0, SPECIMEN_EPOCH + AN_HOUR}, &CPU);
    rig_check(rig.options.folder);
    store_close(store);
    ARRAY_FREE(stored);
}

// As when a pod was replaced: no series is left to say that the service once had more.
static void an_expired_series_is_missed_and_makes_way(void **state)
{
    (void)state;
    rig_reset();
    rig.options.series_limit = 2;
    struct store *store = rig_open();
    specimen_list series[SPECIMEN_SERIES];
    for (int index = 0; index < SPECIMEN_SERIES; index++) {
        series[index] = specimen_make_hours(index, SPECIMEN_SUMMED, index, 1);
    }
    specimens_write(store, &series[0]);
    pass_days(store, 20);
    specimens_write(store, &series[1]);
    struct write_result result;
    struct error error;
    assert_false(specimen_write(store, series[2].items, &result, &error));
    assert_int_equal(error.kind, ERROR_TOO_LARGE);

    pass_days(store, 20);
    specimens_write(store, &series[2]);
    oracle_read(store, ALL_TIME, &CPU, "uploads have expired");
    oracle_check_samples(store, &series[1], 1, series[1].items[0].interval, &CPU);
    oracle_check_samples(store, &series[2], 2, ALL_TIME, &CPU); // another service
    store_close(store);
    for (int index = 0; index < SPECIMEN_SERIES; index++) {
        ARRAY_FREE(series[index]);
    }
}

static void keeps_the_newest_within_a_limit_on_size(void **state)
{
    (void)state;
    rig_reset();
    rig.options.disk_limit = 400 << 10;
    struct store *store = rig_open();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_RECORDING, 0, 96);
    for (size_t next = 0; next < stored.count; next += 4) {
        specimens_write(store, &(specimen_list){stored.items + next, 4, 0});
        rig.now += 4 * AN_HOUR;
        rig_keep_up(store);
        assert_in_range(rig_measure("store").bytes - rig_measure("store/catalog.sqlite-shm").bytes,
                        0, rig.options.disk_limit);
    }
    assert_true(rig_measure("store").bytes > (int64_t)rig.options.disk_limit / 2);
    size_t kept = oracle_read(store, ALL_TIME, &CPU, "uploads have expired").length / (AN_HOUR / 6);
    assert_in_range(kept, 8, stored.count - 1);
    struct interval newest = {stored.items[stored.count - kept].interval.start, INT64_MAX};
    oracle_check_samples(store, &stored, 0, newest, &CPU);
    newest.start = ARRAY_LAST(stored).interval.start;
    oracle_check_timelines(store, &stored, 0, newest);
    rig_check(rig.options.folder);
    store_close(store);
    ARRAY_FREE(stored);
}

static void labels_with_many_values_stay_out_of_sums(void **state)
{
    (void)state;
    rig_reset();
    struct store *store = rig_open();
    const struct sample_request labelled = {.type = "cpu", .keeps_labels = true};
    for (int64_t hour = 0; hour < 3; hour++) {
        specimen_write_requests(store, SPECIMEN_EPOCH + hour * AN_HOUR, hour == 1 ? 3000 : 10, 7);
    }
    rig_keep_up(store);
    struct sums plain = oracle_read(store, ALL_TIME, &CPU, NULL);
    assert_int_equal(plain.sources, 1);
    assert_int_equal(plain.cpu[0][0], 3020 * 7);
    assert_int_equal(oracle_read(store, ALL_TIME, &labelled, NULL).sources, 3);
    pass_days(store, DEFAULT_TIMELINE_RETENTION_DAYS + 1);
    struct sums left = oracle_read(store, ALL_TIME, &labelled, "labels with them");
    assert_int_equal(left.cpu[0][0], 3020 * 7);
    assert_int_equal(left.count, 3020);
    rig_check(rig.options.folder);
    store_close(store);
}

static void a_sum_past_63_bits_never_wraps(void **state)
{
    (void)state;
    rig_reset();
    struct store *store = rig_open();
    for (int64_t second = 0; second < 3; second++) {
        specimen_write_requests(store, SPECIMEN_EPOCH + second * SECOND, 1, INT64_MAX / 3 * 2);
    }
    pass_days(store, DEFAULT_TIMELINE_RETENTION_DAYS + 1);
    struct store_read read = specimen_read(0, ALL_TIME, NULL);
    struct profile *profile = profile_new();
    struct sample_table *table = sample_table_new(&profile->dictionary, SUM_NONE);
    struct sample_sink sink = sample_table_sink(table);
    struct error error;
    ASSERT_WORKS(store_stream_samples(store, &read, &CPU, &profile->dictionary, &sink, &error),
                 error);
    assert_int_equal(table->rows.count, 3);
    total_list totals;
    assert_false(store_list_totals(store, &read, "cpu", AN_HOUR, &totals, &error));
    assert_non_null(strstr(error.cause, "63 bits"));
    ARRAY_FREE(totals);
    ARRAY_FREE(read.series);
    sample_table_free(table);
    profile_free(profile);
    store_close(store);
}

int main(void)
{
    rig_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_whole_days_from_rollups),
        cmocka_unit_test(a_rollup_is_pending_only_once_its_hour_is_over),
        cmocka_unit_test(timelines_expire_before_sums_and_both_free_space),
        cmocka_unit_test(an_upload_makes_its_hour_young_again),
        cmocka_unit_test(an_expired_series_is_missed_and_makes_way),
        cmocka_unit_test(keeps_the_newest_within_a_limit_on_size),
        cmocka_unit_test(labels_with_many_values_stay_out_of_sums),
        cmocka_unit_test(a_sum_past_63_bits_never_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
