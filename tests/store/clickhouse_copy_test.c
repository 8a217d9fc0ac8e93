// Copying an embedded store into ClickHouse.
#include <glob.h>
#include <unistd.h>

#include "clickhouse_rig.h"
#include "rig.h"
#include "store/copy/copy.h"

#define ROUNDS 2
#define SLOT (AN_HOUR / 6)
#define SLOTS 18 // of each age

static const struct interval YOUNG = {SPECIMEN_EPOCH + A_DAY, INT64_MAX};

struct cut {
    int reports_left;
    atomic_bool is_cancelled;
};

static void count_report(void *context, const char *stage, double done)
{
    (void)stage;
    assert_true(done >= 0 && done <= 1);
    struct cut *cut = context;
    cut->is_cancelled = cut->reports_left-- == 0;
}

// It is cut short after so many reports of progress, or for -1 never.
static struct copy_report copy(int reports)
{
    struct cut cut = {.reports_left = reports};
    struct copy_options options = {rig.options.folder, clickhouse_rig.options.address,
                                   &(struct progress){count_report, &cut, &cut.is_cancelled},
                                   clickhouse_rig.options.clock, reports < 0 ? 0 : 40000};
    struct copy_report report;
    struct error error;
    ASSERT_WORKS(store_copy(&options, &report, &error) || error.kind == ERROR_CANCELLED, error);
    return report;
}

// Returns how many uploads it wrote.
static int64_t copy_soundly(int reports)
{
    struct copy_report report = copy(reports);
    ARRAY_EACH (difference, report.differences) {
        fail_msg("%s: %s: %lld, not %lld", difference->series, difference->measure,
                 (long long)difference->found, (long long)difference->expected);
    }
    assert_int_equal(report.inspection.damages.count, 0);
    copy_report_free(&report);
    return report.written;
}

static void expect_difference(const char *measure, size_t damages)
{
    struct copy_report report = copy(-1);
    bool is_found = false;
    ARRAY_EACH (difference, report.differences) {
        is_found |= strcmp(difference->measure, measure) == 0;
    }
    assert_true(is_found);
    assert_int_equal(report.inspection.damages.count, damages);
    copy_report_free(&report);
}

static struct store *begin(void)
{
    rig_reset();
    clickhouse_rig_reset();
    return rig_open();
}

static void pass_days(struct store *folder, int64_t days)
{
    rig.now += days * A_DAY;
    rig_keep_up(folder);
}

static struct write_result send(struct store *store, const struct specimen *specimen)
{
    struct write_result result;
    struct error error;
    ASSERT_WORKS(specimen_write(store, specimen, &result, &error), error);
    return result;
}

// Where and when a specimen is first sent.
enum fate {
    FATE_EXPIRES,
    FATE_MERGED,
    FATE_FRESH,
    FATE_LIVE, // only to ClickHouse
    FATE_COUNT,
};

struct round {
    struct random random;
    specimen_list all;
    specimen_list by_fate[FATE_COUNT];
};

static void add_specimen(struct round *round, int series, enum specimen_kind kind, int64_t start)
{
    struct specimen specimen = specimen_make(random_next(&round->random) >> 32, series, kind,
                                             (struct interval){start, start + SLOT / 2});
    enum fate fate = random_below(&round->random, FATE_COUNT);
    if (start < YOUNG.start && random_below(&round->random, 2)) {
        fate = FATE_EXPIRES;
    } else if (start >= YOUNG.start && fate == FATE_EXPIRES) {
        fate = FATE_MERGED;
    }
    ARRAY_PUSH(round->all, specimen);
    ARRAY_PUSH(round->by_fate[fate], specimen);
}

static void make_specimens(struct round *round)
{
    for (int series = 0; series < SPECIMEN_SERIES; series++) {
        for (int slot = 0; slot < 2 * SLOTS; slot++) {
            int64_t start = SPECIMEN_EPOCH + slot / SLOTS * A_DAY + slot % SLOTS * SLOT;
            add_specimen(round, series, random_below(&round->random, SPECIMEN_KINDS), start);
            if (random_below(&round->random, 4) == 0) {
                add_specimen(round, series, SPECIMEN_SUMMED, start);
            }
        }
    }
}

static void check_answers(struct store *store, struct round *round)
{
    const specimen_list *all = &round->all;
    oracle_check_samples(store, all, -1, ALL_TIME,
                         &(struct sample_request){"cpu", .keeps_labels = true});
    oracle_check_totals(store, all, ALL_TIME, 0);
    oracle_check_series(store, all, ALL_TIME);
    for (int series = 0; series < SPECIMEN_SERIES; series++) {
        oracle_check_timelines(store, all, series, YOUNG);
    }
    struct interval range = {YOUNG.start + (int64_t)random_below(&round->random, SLOTS * SLOT), 0};
    range.end = range.start + (int64_t)random_below(&round->random, AN_HOUR);
    oracle_check_samples(store, all, -1, range,
                         &(struct sample_request){"cpu", .keeps_times = true});
    oracle_check_series(store, all, range);
    oracle_read(store, ALL_TIME, &(struct sample_request){"cpu", .keeps_times = true},
                "without times");
}

static void send_some_again(struct store *store, struct round *round, size_t share)
{
    for (enum fate fate = 0; fate < FATE_LIVE; fate++) {
        ARRAY_EACH (specimen, round->by_fate[fate]) {
            if (random_below(&round->random, share) == 0) {
                send(store, specimen);
            }
        }
    }
}

static void run_round(uint64_t seed)
{
    struct round round = {.random = {seed}};
    make_specimens(&round);
    struct store *folder = begin();
    specimens_write(folder, &round.by_fate[FATE_EXPIRES]);
    pass_days(folder, DEFAULT_TIMELINE_RETENTION_DAYS);
    specimens_write(folder, &round.by_fate[FATE_MERGED]);
    rig_keep_up(folder);
    specimens_write(folder, &round.by_fate[FATE_FRESH]);
    store_close(folder);

    // Servers are at work before the copy, and agents retry what the folder has too.
    struct store *store = clickhouse_rig_open();
    specimens_write(store, &round.by_fate[FATE_LIVE]);
    if (seed % 2 == 0) {
        clickhouse_rig_keep_up(store);
        clickhouse_rig.now += 2 * A_DAY;
    }
    send_some_again(store, &round, 10);
    for (int cut = 0; cut < 2; cut++) {
        copy_soundly(cut * 18 + (int)random_below(&round.random, 18));
        send_some_again(store, &round, 20);
        folder = rig_open();
        rig_keep_up(folder);
        store_close(folder);
    }
    copy_soundly(-1);
    check_answers(store, &round);

    int64_t rows = clickhouse_rig_count(store, "uploads FINAL");
    assert_int_equal(copy_soundly(-1), 0);
    assert_int_equal(clickhouse_rig_count(store, "uploads FINAL"), rows);
    ARRAY_EACH (specimen, round.by_fate[FATE_FRESH]) {
        assert_int_equal(send(store, specimen).repeats, 1);
    }
    send_some_again(store, &round, 10);
    clickhouse_rig_keep_up(store);
    check_answers(store, &round);
    assert_int_equal(copy_soundly(-1), 0);

    clickhouse_rig.now += (DEFAULT_TIMELINE_RETENTION_DAYS + 1) * A_DAY;
    clickhouse_rig_keep_up(store);
    oracle_check_samples(store, &round.all, -1, ALL_TIME, &CPU);
    copy_soundly(-1);
    oracle_check_samples(store, &round.all, -1, ALL_TIME, &CPU);
    oracle_check_totals(store, &round.all, ALL_TIME, AN_HOUR);
    store_close(store);
    ARRAY_FREE(round.all);
    for (enum fate fate = 0; fate < FATE_COUNT; fate++) {
        ARRAY_FREE(round.by_fate[fate]);
    }
}

static void any_store_counts_once_however_it_is_cut_short(void **state)
{
    (void)state;
    const char *asked = getenv("CORECAST_TEST_ROUNDS");
    for (int seed = 0; seed < (asked != NULL ? atoi(asked) : ROUNDS); seed++) {
        run_round((uint64_t)seed);
    }
}

static label_set labels_of_mill(void)
{
    label_set labels = {0};
    struct error error;
    labels_put(&labels, text_of(LABEL_SERVICE), text_of("mill"), &error);
    return labels;
}

// A profile with no samples and this type, or for NULL one span.
static void send_to_mill(struct store *store, const char *type, int64_t start)
{
    struct profile *profile = profile_new();
    struct sample_table *table = sample_table_new(&profile->dictionary, SUM_NONE);
    uint32_t name = dictionary_add_text(&profile->dictionary, type != NULL ? type : "GET /");
    sample_table_add_column(table, name, name);
    ARRAY_PUSH(profile->spans.resources, (struct span_resource){0});
    ARRAY_PUSH(
        profile->spans.spans,
        (struct span){{1, (uint64_t)start}, 1, .start = start, .end = start + 1, .name = name});
    struct upload upload = {
        labels_of_mill(), .interval = {start, start + 1}, .dictionary = &profile->dictionary,
        .samples = type != NULL ? table : NULL, .spans = type == NULL ? &profile->spans : NULL};
    struct write_result result;
    struct error error;
    ASSERT_WORKS(store_write(store, &upload, 1, &result, &error), error);
    labels_free(&upload.labels);
    sample_table_free(table);
    profile_free(profile);
}

static void the_newest_type_stays_the_default(void **state)
{
    (void)state;
    static const char *const types[] = {"live", "d", "a", "e", "b", "c"};
    struct store *folder = begin();
    for (size_t index = COUNT_OF(types) - 1; index > 0; index--) {
        send_to_mill(folder, types[index], SPECIMEN_EPOCH + (int64_t)index * AN_HOUR);
    }
    store_close(folder);
    struct store *store = clickhouse_rig_open();
    send_to_mill(store, types[0], SPECIMEN_EPOCH);
    clickhouse_rig.now += AN_HOUR;
    assert_int_equal(copy_soundly(-1), COUNT_OF(types) - 1);
    series_list list;
    struct error error;
    ASSERT_WORKS(
        store_list_series(store, &(struct store_read){.range = ALL_TIME}, NULL, &list, &error),
        error);
    assert_int_equal(list.items[0].types.count, COUNT_OF(types));
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        assert_string_equal(list.items[0].types.items[index].name, types[index]);
    }
    series_list_free(&list);
    store_close(store);
}

static void expect_spans(struct store *store, int64_t hour, size_t count, const char *warning)
{
    label_set labels = labels_of_mill();
    uint64_t id = labels_hash(&labels);
    struct profile *profile = profile_new();
    int64_t start = SPECIMEN_EPOCH + hour * AN_HOUR;
    struct store_read read = {
        {start, start + AN_HOUR}, {&id, 1, 1}, .warnings = &profile->warnings};
    struct error error;
    ASSERT_WORKS(store_read_spans(store, &read, profile, &error), error);
    assert_int_equal(profile->spans.spans.count, count);
    assert_int_equal(profile->warnings.count, warning != NULL);
    assert_true(warning == NULL || strstr(profile->warnings.items[0], warning) != NULL);
    profile_free(profile);
    labels_free(&labels);
}

static void what_had_expired_is_still_missed(void **state)
{
    (void)state;
    struct store *folder = begin();
    send_to_mill(folder, NULL, SPECIMEN_EPOCH);
    pass_days(folder, DEFAULT_RETENTION_DAYS - DEFAULT_TIMELINE_RETENTION_DAYS);
    send_to_mill(folder, NULL, SPECIMEN_EPOCH + AN_HOUR);
    send_to_mill(folder, NULL, SPECIMEN_EPOCH + 2 * AN_HOUR);
    specimen_list recordings = specimen_make_hours(0, SPECIMEN_RECORDING, 0, 2);
    specimens_write(folder, &recordings);
    pass_days(folder, DEFAULT_TIMELINE_RETENTION_DAYS);
    send_to_mill(folder, NULL, SPECIMEN_EPOCH + 2 * AN_HOUR + SECOND);
    send_to_mill(folder, NULL, SPECIMEN_EPOCH + 3 * AN_HOUR);
    store_close(folder);
    assert_int_equal(copy_soundly(-1), 6);

    struct store *store = clickhouse_rig_open();
    send_to_mill(store, NULL, SPECIMEN_EPOCH + 3 * AN_HOUR);
    expect_spans(store, 0, 0, "uploads have expired");
    expect_spans(store, 1, 0, "spans have expired");
    expect_spans(store, 2, 1, "spans have expired");
    expect_spans(store, 3, 1, NULL);
    oracle_expect_no_timelines(store, "timelines have expired", "spans have expired");
    store_close(store);
    ARRAY_FREE(recordings);
}

static void a_damaged_segment_is_left_out_until_it_is_put_back(void **state)
{
    (void)state;
    struct store *folder = begin();
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 4);
    specimens_write(folder, &stored);
    rig_keep_up(folder);
    store_close(folder);
    rig_copy("store", "backup");
    glob_t segments;
    assert_int_equal(glob(rig_path("store/segments/*"), 0, NULL, &segments), 0);
    assert_true(segments.gl_pathc >= stored.count); // the rollups come last
    assert_int_equal(truncate(segments.gl_pathv[0], 100), 0);
    globfree(&segments);

    expect_difference("uploads", 1);
    struct store *store = clickhouse_rig_open();
    oracle_check_samples(store, &(specimen_list){stored.items + 1, 3, 0}, 0, ALL_TIME, &CPU);
    rig_copy("backup", "store");
    assert_int_equal(copy_soundly(-1), 1);
    oracle_check_samples(store, &stored, 0, ALL_TIME, &CPU);
    store_close(store);
    ARRAY_FREE(stored);
}

// Adds a row like each of those that are there, but for one column.
static void forge(struct store *store, const char *table, const char *columns, const char *column,
                  const char *forged)
{
    const char *place = strstr(columns, column);
    char *statement =
        memory_format("INSERT INTO %s (%s) SELECT %.*s%s%s FROM %s FINAL", table, columns,
                      (int)(place - columns), columns, forged, place + strlen(column), table);
    clickhouse_rig_run(store, statement);
    free(statement);
}

static void the_check_finds_what_is_wrong_in_clickhouse(void **state)
{
    (void)state;
    static const char *const faults[][3] = {
        {"amounts", "arrayMap(one -> arrayPopBack(one), amounts)", "samples' sum of 'cpu'"},
        {"totals", "arrayReverse(totals)", "total of 'samples'"},
        {"stretch", "arrayReverse(stretch)", "stretches"},
        {"id", "id + 1", "spans"},
    };
    for (size_t index = 0; index < COUNT_OF(faults); index++) {
        struct store *folder = begin();
        specimen_list stored = specimen_make_hours(0, SPECIMEN_RECORDING, 0, 1);
        specimens_write(folder, &stored);
        store_close(folder);
        copy_soundly(-1);
        struct store *store = clickhouse_rig_open();
        forge(store, "uploads",
              "service, strand, hour, slot, id, born, start, stop, span_length, flags, amounts,"
              " totals, stretch, spans",
              faults[index][0], faults[index][1]);
        expect_difference(faults[index][2], 0);
        store_close(store);
        ARRAY_FREE(stored);
    }
}

int main(void)
{
    clickhouse_rig_start();
    rig_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_store_counts_once_however_it_is_cut_short),
        cmocka_unit_test(the_newest_type_stays_the_default),
        cmocka_unit_test(what_had_expired_is_still_missed),
        cmocka_unit_test(a_damaged_segment_is_left_out_until_it_is_put_back),
        cmocka_unit_test(the_check_finds_what_is_wrong_in_clickhouse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
