// Damage is found, named and set aside, and a backup is of one moment.
#include <fcntl.h>
#include <glob.h>
#include <sqlite3.h>
#include <unistd.h>
#include <xxhash.h>

#include "rig.h"
#include "store/embedded/block.h"
#include "store/embedded/inspect.h"

enum harm {
    HARM_FLIP,
    HARM_TRUNCATE,
    HARM_LENGTHEN,
    HARM_REMOVE,
    HARM_BAD_SECTOR,
    HARM_COUNT,
};

static void do_harm(const char *path, enum harm harm)
{
    int file = open(path, O_RDWR);
    off_t size = lseek(file, 0, SEEK_END);
    char byte = 0;
    assert_int_equal(pread(file, &byte, 1, size / 2), 1);
    byte ^= 1;
    if (harm == HARM_FLIP || harm == HARM_LENGTHEN) {
        assert_int_equal(pwrite(file, &byte, 1, harm == HARM_FLIP ? size / 2 : size), 1);
    } else {
        assert_int_equal(harm == HARM_TRUNCATE ? ftruncate(file, size - 1) : unlink(path), 0);
    }
    if (harm == HARM_BAD_SECTOR) {
        assert_int_equal(symlink("/proc/self/mem", path), 0); // reading its start gives EIO
    }
    close(file);
}

// Segments are numbered in the order that they were made. Returns its name in the folder; free it.
static char *harm_segment(bool is_newest, enum harm harm)
{
    glob_t found;
    assert_int_equal(glob(rig_path("store/segments/*"), 0, NULL, &found), 0);
    const char *path = found.gl_pathv[is_newest ? found.gl_pathc - 1 : 0];
    do_harm(path, harm);
    char *name = memory_format("%s", strstr(path, "segments/"));
    globfree(&found);
    return name;
}

static void edit_catalog(const char *sql)
{
    sqlite3 *database = NULL;
    sqlite3_open(rig_path("store/catalog.sqlite"), &database);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

static struct store *open_filled(const specimen_list *stored)
{
    rig_reset();
    struct store *store = rig_open();
    specimens_write(store, stored);
    rig_keep_up(store);
    return store;
}

// By a check, or else by a backup.
static void expect_damage(const char *copy, const char *name, bool is_rollup)
{
    struct inspection inspection;
    struct error error;
    const char *folder = rig.options.folder;
    ASSERT_WORKS(copy == NULL ? embedded_check(folder, NULL, &inspection, &error)
                              : embedded_back_up(folder, rig_path(copy), NULL, &inspection, &error),
                 error);
    assert_true(inspection.damages.count > 0);
    assert_non_null(strstr(inspection.damages.items[0].name, name));
    assert_int_equal(inspection.damages.items[0].is_rollup, is_rollup);
    inspection_free(&inspection);
}

static void every_answer_that_lacks_a_segment_names_it(void **state)
{
    (void)state;
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 2);
    specimen_list rest = {stored.items + 1, 1, 0};
    for (enum harm harm = 0; harm < HARM_COUNT; harm++) {
        struct store *store = open_filled(&stored);
        char *name = harm_segment(false, harm);
        for (int pass = 0; pass < 3; pass++) { // as found, set aside, and after a restart
            expect_damage(NULL, name, false);
            assert_int_equal(oracle_read(store, ALL_TIME, &CPU, name).total,
                             sums_expect(&rest, 0, ALL_TIME, &CPU).total);
            oracle_check_samples(store, &rest, 0, rest.items[0].interval, &CPU);
            rig_keep_up(store);
            if (pass == 1) {
                store_close(store);
                store = rig_open();
            }
        }
        assert_int_equal(rig_measure("store/segments").files, 1);
        assert_int_equal(rig_measure("store/damaged").files, harm != HARM_REMOVE);

        // No rollup may hide the hole, and no later upload.
        specimen_list more = specimen_make_hours(0, SPECIMEN_TIMED, 2, 6);
        more.items[0] = specimen_make(1000, 0, SPECIMEN_TIMED, stored.items[0].interval);
        specimens_write(store, &more);
        rig.now += DEFAULT_TIMELINE_RETENTION_DAYS * A_DAY;
        rig_keep_up(store);
        oracle_read(store, ALL_TIME, &CPU, name);
        store_close(store);
        ARRAY_FREE(more);
        free(name);
    }
    ARRAY_FREE(stored);
}

static void damage_within_the_catalog_is_named_too(void **state)
{
    (void)state;
    specimen_list stored = specimen_make_hours(0, SPECIMEN_RECORDING, 0, 1);
    rig_reset();
    struct store *store = rig_open();
    specimens_write(store, &stored);
    edit_catalog("UPDATE payloads SET bytes = substr(bytes, 2)");
    rig_keep_up(store);
    expect_damage(NULL, "of catalog.sqlite", false);
    assert_int_equal(oracle_read(store, ALL_TIME, &CPU, "of catalog.sqlite is damaged").total, 0);
    oracle_expect_no_timelines(store, "is damaged", "is damaged");
    store_close(store);

    store_close(open_filled(&stored));
    edit_catalog("UPDATE uploads SET totals = x'0101'");
    expect_damage(NULL, "segments/", false);
    edit_catalog("DELETE FROM uploads");
    expect_damage(NULL, "catalog.sqlite", false);
    expect_damage("copy", "catalog.sqlite", false);
    ARRAY_FREE(stored);
}

// Every block gets these bytes, and the catalog vouches for them.
static void replace_payloads(struct text bytes)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    fprintf(out, "UPDATE blocks SET checksum = %lld; UPDATE payloads SET bytes = x'",
            (long long)block_checksum(bytes));
    for (size_t index = 0; index < bytes.size; index++) {
        fprintf(out, "%02x", (uint8_t)bytes.start[index]);
    }
    fputs("'", out);
    char *sql = memory_stream_close(&stream);
    edit_catalog(sql);
    free(sql);
}

static void a_block_that_is_as_it_was_written_is_never_given_up(void **state)
{
    (void)state;
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 1);
    rig_reset();
    struct store *store = rig_open();
    specimens_write(store, &stored);
    replace_payloads(text_of("no segment"));
    assert_int_equal(oracle_read(store, ALL_TIME, &CPU, "is damaged").total, 0);
    rig_keep_up(store);

    // Had it been set aside, it would stay damaged.
    char newer[ENVELOPE_HEADER_SIZE] = ENVELOPE_MAGIC;
    const size_t checked = sizeof newer - sizeof(uint32_t);
    newer[strlen(ENVELOPE_MAGIC)] = ENVELOPE_VERSION + 1;
    bytes_put_little_endian(newer + checked, XXH32(newer, checked, 0), sizeof(uint32_t));
    replace_payloads((struct text){newer, sizeof newer});
    struct store_read read = specimen_read(0, ALL_TIME, NULL);
    struct profile *profile = profile_new();
    struct error error;
    assert_false(store_read_timelines(store, &read, profile, &error));
    assert_non_null(strstr(error.cause, "of catalog.sqlite is of a newer format"));
    struct inspection inspection;
    assert_false(embedded_check(rig.options.folder, NULL, &inspection, &error));
    assert_non_null(strstr(error.cause, "newer format"));
    inspection_free(&inspection);
    profile_free(profile);
    ARRAY_FREE(read.series);
    store_close(store);
    ARRAY_FREE(stored);
}

static void a_damaged_rollup_costs_nothing(void **state)
{
    (void)state;
    specimen_list stored = specimen_make_hours(0, SPECIMEN_SUMMED, 0, 4);
    struct store *store = open_filled(&stored);
    free(harm_segment(true, HARM_FLIP));
    expect_damage(NULL, "segments/", true);
    oracle_check_samples(store, &stored, 0, ALL_TIME, &CPU);
    rig_keep_up(store);
    assert_int_equal(oracle_read(store, ALL_TIME, &CPU, NULL).sources, 1);
    rig_check(rig.options.folder);
    store_close(store);
    ARRAY_FREE(stored);
}

static void a_segment_can_be_put_back(void **state)
{
    (void)state;
    specimen_list stored = specimen_make_hours(0, SPECIMEN_TIMED, 0, 1);
    struct store *store = open_filled(&stored);
    rig_copy("store/segments", "saved");
    char *name = harm_segment(false, HARM_FLIP);
    oracle_read(store, ALL_TIME, &CPU, name);
    rig_keep_up(store);
    store_close(store);
    rig_copy("saved", "store/segments");
    store = rig_open();
    oracle_check_timelines(store, &stored, 0, ALL_TIME);
    rig_check(rig.options.folder);
    store_close(store);
    free(name);
    ARRAY_FREE(stored);
}

static void expire_everything(void *store, const char *stage, double share)
{
    (void)stage, (void)share;
    rig.now += DEFAULT_RETENTION_DAYS * A_DAY;
    rig_keep_up(store);
}

static void a_backup_has_what_expires_while_it_runs(void **state)
{
    (void)state;
    specimen_list stored = specimen_make_hours(0, SPECIMEN_RECORDING, 0, 4);
    struct store *store = open_filled(&stored);
    struct progress progress = {.report = expire_everything, .context = store};
    struct inspection inspection;
    struct error error;
    ASSERT_WORKS(
        embedded_back_up(rig.options.folder, rig_path("copy"), &progress, &inspection, &error),
        error);
    assert_int_equal(inspection.damages.count, 0);
    oracle_check_series(store, &(specimen_list){0}, ALL_TIME);
    rig_keep_up(store);
    assert_int_equal(rig_measure("store/segments").files, 0);
    store_close(store);

    rig_copy("copy", "store");
    store = rig_open();
    oracle_check_samples(store, &stored, 0, ALL_TIME, &CPU);
    oracle_check_timelines(store, &stored, 0, ALL_TIME);
    store_close(store);
    ARRAY_FREE(stored);
}

int main(void)
{
    rig_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_answer_that_lacks_a_segment_names_it),
        cmocka_unit_test(damage_within_the_catalog_is_named_too),
        cmocka_unit_test(a_block_that_is_as_it_was_written_is_never_given_up),
        cmocka_unit_test(a_damaged_rollup_costs_nothing),
        cmocka_unit_test(a_segment_can_be_put_back),
        cmocka_unit_test(a_backup_has_what_expires_while_it_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
