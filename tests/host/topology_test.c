#include "host/cpu_ticks.h"
#include "host/topology.h"
#include "tree.h"

static void cpu_write(const char *root, int cpu, const char *name, const char *content)
{
    char *path = memory_format("/sys/devices/system/cpu/cpu%d/%s", cpu, name);
    tree_write(root, path, content);
    free(path);
}

static void caches_are_ordered_by_level_and_instructions_kept_apart(void **state)
{
    static const char *const files[][2] = {
        {"cache/index0/type", "Instruction\n"},
        {"cache/index0/level", "1\n"},
        {"cache/index0/size", "32K\n"},
        {"cache/index1/type", "Unified\n"},
        {"cache/index1/level", "2\n"},
        {"cache/index1/size", "1280K\n"},
        {"cache/index1/shared_cpu_list", "2-3,10-11\n"},
        {"cache/index1/coherency_line_size", "128\n"},
        {"cache/index2/type", "Data\n"},
        {"cache/index2/level", "1\n"},
        {"cache/index2/size", "48K\n"},
        {"cache/index2/ways_of_associativity", "12\n"},
        {"cache/index3/type", "Unified\n"},
        {"cache/index3/level", "3\n"}, // with no size
    };
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        cpu_write(*state, 3, files[index][0], files[index][1]);
    }
    struct cache_geometry geometry;
    assert_true(topology_read_caches(*state, 3, &geometry));
    assert_int_equal(geometry.level_count, 2);
    assert_int_equal(geometry.instructions.bytes, 32 * 1024);
    assert_memory_equal(
        geometry.levels,
        ((struct cache_shape[]){{48 * 1024, 64, 12, 1, 3}, {1280 * 1024, 128, 0, 4, 2}}),
        2 * sizeof(struct cache_shape));
    assert_false(topology_read_caches(*state, 4, &geometry));
}

static void second_threads_of_a_core_come_last(void **state)
{
    static const char *const siblings[] = {"0-1\n", "0-1\n", "2-3\n", "2-3\n", "4-5\n", "4-5\n"};
    id_list cpus = {0};
    for (int cpu = 1; cpu < 6; cpu++) {
        cpu_write(*state, cpu, "topology/thread_siblings_list", siblings[cpu]);
        ARRAY_PUSH(cpus, cpu);
    }
    assert_int_equal(topology_spread_cpus(*state, &cpus), 3);
    ASSERT_IDS(cpus, 1, 2, 4, 3, 5);
    ARRAY_FREE(cpus);
}

static void ticks_leave_out_idling_and_guests(void **state)
{
    assert_int_equal(cpu_ticks_read(*state, NULL, 0).busy, 0);
    tree_write(*state, "/proc/stat",
               "cpu  30 2 4 900 90 1 2 7 20 0\ncpu1 10 2 4 400 50 1 2 3 5 0\n"
               "cpu10 20 0 0 500 40 0 0 4 15 0\n");
    assert_int_equal(cpu_ticks_read(*state, NULL, 0).busy, 46);
    struct cpu_ticks ticks = cpu_ticks_read(*state, (int32_t[]){1}, 1);
    assert_int_equal(ticks.busy, 22);
    assert_int_equal(ticks.stolen, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(ticks_leave_out_idling_and_guests),
        TREE_TEST(caches_are_ordered_by_level_and_instructions_kept_apart),
        TREE_TEST(second_threads_of_a_core_come_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
