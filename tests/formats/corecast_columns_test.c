// The codings that a long column may get: each is picked where it pays, and loses nothing.
#include "corecast_fixture.h"
#include "formats/corecast/columns.h"

#define ROWS 4000
#define PERIOD (SECOND / 19)

struct written {
    struct body body;
    struct column column;
};

static struct written write_column(const uint64_t *values, enum coding usual, uint64_t period)
{
    struct written written = {0};
    uint64_t copy[ROWS];
    column_add(&written.body, 1, usual, period, memcpy(copy, values, sizeof copy), ROWS);
    assert_true(
        column_read(&(struct cursor){bytes_text(written.body.bytes), false}, &written.column));
    assert_true(column_decode(&written.column, copy, ROWS));
    assert_memory_equal(copy, values, sizeof copy);
    return written;
}

// Any change of a byte is refused or read, and the sanitizers watch the reading.
static void assert_bears_damage(struct written *written)
{
    struct random random = {1};
    uint64_t values[ROWS];
    struct column cut = written->column;
    cut.bytes.size--;
    assert_false(column_decode(&cut, values, ROWS));
    char *bytes = (char *)written->column.bytes.start;
    size_t refused = 0;
    for (size_t round = 0; round < 200; round++) {
        size_t place = round < 20 ? round % 5 : random_below(&random, written->column.bytes.size);
        char before = bytes[place];
        bytes[place] = (char)random_next(&random);
        refused += !column_decode(&written->column, values, ROWS);
        bytes[place] = before;
    }
    assert_in_range(refused, 1, 199);
}

// Returns its packed size.
static size_t assert_coded_as(const uint64_t *values, enum coding usual, uint64_t period,
                              enum coding expected)
{
    struct written written = write_column(values, usual, period);
    assert_int_equal(written.column.coding, expected);
    assert_bears_damage(&written);
    byte_list sealed = {0};
    written.body.packs_hard = true;
    assert_true(envelope_seal(&written.body, 0, true, 6, &sealed));
    size_t size = sealed.count;
    ARRAY_FREE(sealed);
    body_free(&written.body);
    return size;
}

// One tick in four is a sample, up to 4 us late.
static void draw_ticks(uint64_t *times, uint64_t start, size_t cpus)
{
    struct random random = {cpus};
    uint64_t phases[200];
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        phases[cpu] = cpu * (PERIOD / cpus) + random_below(&random, PERIOD / cpus / 2);
    }
    for (size_t tick = 0, row = 0; row < ROWS; tick++) {
        if (random_below(&random, 4) == 0) {
            times[row++] =
                start + tick / cpus * PERIOD + phases[tick % cpus] + random_below(&random, 4096);
        }
    }
}

static void a_tick_takes_little_more_than_its_jitter(void **state)
{
    (void)state;
    uint64_t times[ROWS];
    for (size_t cpus = 1; cpus <= 4; cpus *= 2) {
        draw_ticks(times, PIECE_START, cpus);
        size_t size = assert_coded_as(times, CODING_DELTA_PLANES, PERIOD, CODING_TICKS);
        assert_in_range(size * 8, 12 * ROWS, 19 * ROWS);
    }
}

static void ticks_survive_gaps_disorder_and_wrapping(void **state)
{
    (void)state;
    uint64_t times[ROWS];
    struct random random = {1};
    const uint64_t starts[] = {0, INT64_MAX - SECOND, UINT64_MAX - SECOND};
    for (size_t index = 0; index < COUNT_OF(starts); index++) {
        draw_ticks(times, starts[index], 2);
        for (size_t row = 0; row < ROWS; row += 20) {
            times[row] = row % 40 == 0 ? random_next(&random) : times[row / 2 + 1];
        }
        assert_coded_as(times, CODING_DELTA_PLANES, PERIOD, CODING_TICKS);
        draw_ticks(times, starts[index], 200);
        struct written written = write_column(times, CODING_DELTA_PLANES, PERIOD);
        body_free(&written.body);
    }
}

static void times_of_no_timer_stay_steps(void **state)
{
    (void)state;
    uint64_t times[ROWS] = {0};
    struct random random = {1};
    for (size_t row = 1; row < ROWS; row++) {
        times[row] = times[row - 1] + random_below(&random, 100000);
    }
    assert_coded_as(times, CODING_DELTA_PLANES, PERIOD, CODING_DELTA_PLANES);
}

static void microseconds_are_scaled(void **state)
{
    (void)state;
    uint64_t usage[ROWS] = {0};
    struct random random = {1};
    for (size_t row = 1; row < ROWS; row++) {
        usage[row] = usage[row - 1] + random_below(&random, 1000000) * 1000;
    }
    assert_coded_as(usage, CODING_DELTA_PLANES, 0, CODING_SCALED);
    usage[ROWS - 1]++;
    assert_coded_as(usage, CODING_DELTA_PLANES, 0, CODING_DELTA_PLANES);
}

static void common_ids_are_ranked_and_ascending_ones_are_not(void **state)
{
    (void)state;
    uint64_t ids[ROWS];
    struct random random = {1};
    for (size_t row = 0; row < ROWS; row++) {
        ids[row] = random_below(&random, row % 10 == 0 ? 2000 : 16) * 997 % 2000;
    }
    assert_in_range(assert_coded_as(ids, CODING_SHORTER_PLANES, 0, CODING_RANKS), 1, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        ids[row] = row;
    }
    assert_coded_as(ids, CODING_SHORTER_PLANES, 0, CODING_DELTA_PLANES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tick_takes_little_more_than_its_jitter),
        cmocka_unit_test(ticks_survive_gaps_disorder_and_wrapping),
        cmocka_unit_test(times_of_no_timer_stay_steps),
        cmocka_unit_test(microseconds_are_scaled),
        cmocka_unit_test(common_ids_are_ranked_and_ascending_ones_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
