#include "../host/tree.h"
#include "base/random.h"
#include "probe/machine/conditions.h"
#include "probe/machine/crew.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define PIECE (40 * MICROSECOND)

// Works at `rate` from `start` to `end`.
static void ledger_work(struct ledger *ledger, int64_t start, int64_t end, double rate)
{
    for (; start < end; start += PIECE) {
        int64_t length = MINIMUM(PIECE, end - start);
        ledger_credit(ledger, start, start + length, rate * (double)length);
    }
}

static void interruptions_do_not_change_a_rate(void **state)
{
    (void)state;
    struct random random = {7};
    struct tally tally = {0};
    for (int burst = 0; burst < 200; burst++) {
        struct ledger ledgers[2] = {0};
        for (size_t index = 0; index < COUNT_OF(ledgers); index++) {
            int64_t stop = (int64_t)random_below(&random, 8 * WINDOW);
            int64_t resume = stop + WINDOW + (int64_t)random_below(&random, 4 * WINDOW);
            ledger_work(&ledgers[index], -WINDOW / 3, stop, 3);
            ledger_credit(&ledgers[index], stop, resume, 3 * PIECE);
            ledger_work(&ledgers[index], resume, 40 * WINDOW, 3);
        }
        tally_add(&tally, ledgers, COUNT_OF(ledgers), 8);
    }
    assert_float_equal(tally_rate(&tally, 0), 6, 1e-4);
    assert_float_equal(tally_rate(&tally, 1), 6, 1e-4);
    assert_true(tally.worked < 0.9 * tally.watched);
    ARRAY_FREE(tally.whole);
}

static void threads_that_take_turns_do_not_add_up(void **state)
{
    (void)state;
    struct ledger ledgers[2] = {0};
    ledger_work(&ledgers[0], 0, 4 * WINDOW, 5);
    ledger_work(&ledgers[1], 4 * WINDOW, 8 * WINDOW, 5);
    struct tally tally = {0};
    tally_add(&tally, ledgers, COUNT_OF(ledgers), 8);
    assert_int_equal(tally.whole.count, 0);
    assert_float_equal(tally_rate(&tally, 1), 5, 1e-4);
    ARRAY_FREE(tally.whole);
}

static void working_sets_follow_how_caches_are_shared(void **state)
{
    (void)state;
    struct cache_geometry caches[32];
    for (int cpu = 0; cpu < 32; cpu++) {
        caches[cpu] = (struct cache_geometry){
            .levels = {{.bytes = 48 * KIB, .first_cpu = cpu},
                       {.bytes = MIB, .first_cpu = cpu},
                       {.bytes = 96 * MIB, .first_cpu = cpu / 16 * 16}},
            .level_count = 3,
        };
    }
    struct working_sets alone = working_sets_choose(caches, 1, UINT64_MAX);
    assert_int_equal(alone.bytes[0], 24 * KIB);
    assert_int_equal(alone.bytes[1], 192 * KIB);
    assert_int_equal(alone.bytes[2], 4 * MIB);
    assert_true(alone.bytes[3] >= 4 * (96 * MIB));
    assert_false(alone.memory_is_short);

    struct working_sets all = working_sets_choose(caches, 32, UINT64_MAX);
    assert_int_equal(all.bytes[2], 3 * MIB);
    assert_true(32 * all.bytes[3] >= 4 * (192 * MIB));

    struct working_sets cramped = working_sets_choose(caches, 1, 60 * MIB);
    assert_int_equal(cramped.bytes[3], 60 * MIB);
    assert_true(cramped.memory_is_short);

    assert_int_equal(working_sets_choose(&(struct cache_geometry){0}, 1, UINT64_MAX).count, 1);
}

static void room_is_half_of_the_tightest_limit(void **state)
{
    tree_write(*state, "/proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable:    8388608 kB\n");
    assert_int_equal(conditions_read_room(*state), 4096 * MIB);
    tree_add_process(*state, getpid(), 1, "4:memory:/old\n0::/pod/app\n");
    tree_write(*state, "/proc/self/mountinfo", "1 0 0:1 / /v2 rw - cgroup2 cgroup2 rw\n");
    tree_write(*state, "/v2/pod/app/cgroup.procs", "");
    tree_write(*state, "/v2/pod/app/memory.max", "max\n");
    tree_write(*state, "/v2/pod/memory.max", "268435456\n");
    assert_int_equal(conditions_read_room(*state), 128 * MIB);

    // In a container, the mount starts at its own cgroup.
    tree_write(*state, "/proc/self/mountinfo", "1 0 0:1 /old /v1 rw - cgroup cgroup rw,memory\n");
    tree_write(*state, "/v1/cgroup.procs", "");
    tree_write(*state, "/v1/memory.limit_in_bytes", "134217728\n");
    assert_int_equal(conditions_read_room(*state), 64 * MIB);
}

static void a_cpu_without_a_model_name_is_named_by_its_part(void **state)
{
    struct machine machine;
    tree_write(*state, "/proc/cpuinfo", "model\t\t: 1\nmodel name\t: Some CPU @ 2GHz\n");
    conditions_name_cpu(*state, &machine);
    assert_string_equal(machine.model, "Some CPU @ 2GHz");
    tree_write(*state, "/proc/cpuinfo", "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n");
    conditions_name_cpu(*state, &machine);
    assert_string_equal(machine.model, "arm64, implementer 0x41, part 0xd0c");
}

static void roofs_between_steps_lie_on_a_line(void **state)
{
    (void)state;
    struct machine machine = {
        .level_count = 1,
        .steps = {{1, 50, {20}}, {4, 200, {50}}, {8, 360, {52}}},
        .step_count = 3,
    };
    assert_float_equal(machine_step_at(&machine, 4).gflops, 200, 1e-4);
    assert_float_equal(machine_step_at(&machine, 6).gflops, 280, 1e-4);
    assert_float_equal(machine_step_at(&machine, 2).bandwidth_gb_s[0], 30, 1e-4);
    assert_float_equal(machine_step_at(&machine, 64).gflops, 360, 1e-4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interruptions_do_not_change_a_rate),
        cmocka_unit_test(threads_that_take_turns_do_not_add_up),
        cmocka_unit_test(working_sets_follow_how_caches_are_shared),
        TREE_TEST(room_is_half_of_the_tightest_limit),
        TREE_TEST(a_cpu_without_a_model_name_is_named_by_its_part),
        cmocka_unit_test(roofs_between_steps_lie_on_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
