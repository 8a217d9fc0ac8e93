#include "../base/fixture.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "symbols/jit/jit_map.h"

#define MAP "perf-7.map"

struct fixture {
    char folder[32];
    struct jit_source source;
    struct jit_map map;
};

static int set_up(void **state)
{
    struct fixture *fixture = NEW(struct fixture, 1);
    *fixture = (struct fixture){.folder = "/tmp/corecast-jit-XXXXXX"};
    assert_non_null(mkdtemp(fixture->folder));
    fixture->source = (struct jit_source){
        .directory = open(fixture->folder, O_PATH), .pid = 7, .user = geteuid()};
    jit_map_init(&fixture->map);
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    jit_map_free(&fixture->map);
    unlinkat(fixture->source.directory, MAP, 0);
    unlinkat(fixture->source.directory, "other", 0);
    close(fixture->source.directory);
    rmdir(fixture->folder);
    free(fixture);
    return 0;
}

static void write_file(struct fixture *fixture, const char *name, int mode, const char *text)
{
    int file = openat(fixture->source.directory, name, O_WRONLY | O_CREAT | mode, 0644);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

static void append(struct fixture *fixture, const char *text)
{
    write_file(fixture, MAP, O_APPEND, text);
}

// `expected` is "FUNCTION|FILE|LINE", or NULL for an address without a name.
static void check(struct fixture *fixture, uint64_t address, const char *expected)
{
    jit_map_update(&fixture->map, &fixture->source);
    const struct jit_entry *entry = jit_map_find(&fixture->map, address);
    assert_int_equal(entry != NULL, expected != NULL);
    place_list places = {0};
    if (entry != NULL) {
        jit_map_name(&fixture->map, entry, &places);
        assert_int_equal(places.count, 1);
    }
    ARRAY_EACH (place, places) {
        char *found =
            memory_format("%s|%s|%u", place->function, place->file ? place->file : "", place->line);
        assert_string_equal(found, expected);
        free(found);
    }
    places_free(&places);
}

static void tiers_share_a_name(void **state)
{
    append(*state, "100 10 JS:~price /my app/shop.js:12:15\n"
                   "200 10 LazyCompile:*price /my app/shop.js:12\n"
                   "300 10 JS:^ node:internal/timers:5:1\n"
                   "0x400 10 float64 [app] P::Hot(int32)[OptimizedTier1]\r\n"
                   "0x0000000000000500 0x0000000000000010 int[] Shop.hot(int, long)\n");
    check(*state, 0x100, "price|/my app/shop.js|12");
    check(*state, 0x20f, "price|/my app/shop.js|12");
    check(*state, 0x210, NULL);
    check(*state, 0x300, "(anonymous timers:5)|node:internal/timers|5");
    check(*state, 0x400, "float64 [app] P::Hot(int32)||0");
    check(*state, 0x500, "int[] Shop.hot(int, long)||0");
}

static void a_growing_map_is_followed(void **state)
{
    check(*state, 0x100, NULL);
    append(*state, "100 100 old\n300 10 hal");
    check(*state, 0x180, "old||0");
    check(*state, 0x300, NULL);
    append(*state, "f\nf0 20 new\n");
    check(*state, 0x300, "half||0");
    check(*state, 0x100, "new||0");
    check(*state, 0x180, NULL);
}

static void a_rewritten_map_is_read_again(void **state)
{
    struct fixture *fixture = *state;
    fixture->source.rewrites = true;
    append(fixture, "100 10 first\n");
    check(fixture, 0x100, "first||0");
    write_file(fixture, MAP, O_TRUNC, "200 10 second\n300 10 third\n");
    check(fixture, 0x100, NULL);
    check(fixture, 0x200, "second||0");
}

static void damaged_lines_are_counted(void **state)
{
    struct fixture *fixture = *state;
    char *endless = memory_format("%100000d\n", 1);
    append(fixture, "junk\n100\nffffffffffffffff 10 wraps\n100 fffffffff huge\n");
    append(fixture, endless);
    append(fixture, "200 10 fine\n");
    free(endless);
    check(fixture, 0x200, "fine||0");
    assert_in_range(fixture->map.damaged_lines, 5, 6);
}

// As when a map is emptied under a runtime that goes on writing where it was.
static void holes_are_passed_over(void **state)
{
    struct fixture *fixture = *state;
    int file = openat(fixture->source.directory, MAP, O_WRONLY | O_CREAT, 0644);
    assert_int_equal(ftruncate(file, INT32_MAX), 0);
    bool has_holes = lseek(file, 0, SEEK_HOLE) == 0;
    close(file);
    if (!has_holes) {
        skip(); // this file system doesn't tell of them
    }
    append(fixture, "\n100 10 beyond\n");
    check(fixture, 0x100, "beyond||0");
    assert_int_equal(fixture->map.damaged_lines, 2);
}

static void check_untrusted(struct fixture *fixture)
{
    fixture->map.status = JIT_MISSING;
    check(fixture, 0x100, NULL);
    assert_int_equal(fixture->map.status, JIT_UNTRUSTED);
    assert_int_equal(unlinkat(fixture->source.directory, MAP, 0), 0);
}

static void only_the_owners_plain_file_is_trusted(void **state)
{
    struct fixture *fixture = *state;
    int directory = fixture->source.directory;
    write_file(fixture, "other", 0, "100 10 planted\n");
    assert_int_equal(symlinkat("other", directory, MAP), 0);
    check_untrusted(fixture);
    assert_int_equal(linkat(directory, "other", directory, MAP, 0), 0);
    check_untrusted(fixture);
    assert_int_equal(mkfifoat(directory, MAP, 0644), 0);
    check_untrusted(fixture);

    append(fixture, "100 10 planted\n");
    fixture->source.user = geteuid() + 1;
    if (geteuid() == 0 && fchownat(directory, MAP, 2, 2, 0) != 0) {
        skip(); // this root has no other users
    }
    check_untrusted(fixture);
}

static void a_map_from_an_earlier_process_is_ignored(void **state)
{
    struct fixture *fixture = *state;
    append(fixture, "100 10 stale\n");
    fixture->source.started = INT32_MAX;
    check(fixture, 0x100, NULL);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(tiers_share_a_name),
        TEST(a_growing_map_is_followed),
        TEST(a_rewritten_map_is_read_again),
        TEST(damaged_lines_are_counted),
        TEST(holes_are_passed_over),
        TEST(only_the_owners_plain_file_is_trusted),
        TEST(a_map_from_an_earlier_process_is_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
