// The table of ids, the merge of rings, and the layout of records.
#include "fixture.h"

#include <errno.h>

#include "base/random.h"
#include "record/id_map.h"
#include "record/kernel/ordering.h"
#include "record/kernel/tracepoint.h"
#include "record/rights.h"

#define RING_SIZE 128

static void ids_come_and_go(void **state)
{
    (void)state;
    static bool present[3000];
    struct id_map map = {0};
    struct random random = {1};
    for (int round = 0; round < 100000; round++) {
        int32_t id = 1 + (int32_t)random_below(&random, COUNT_OF(present) - 1);
        assert_ptr_equal(id_map_find(&map, id), present[id] ? &present[id] : NULL);
        if (present[id]) {
            id_map_remove(&map, id);
        } else {
            id_map_put(&map, id, &present[id]);
        }
        present[id] = !present[id];
    }
    assert_null(id_map_find(&map, 0));
    assert_null(id_map_find(&map, -1));
    for (int32_t id = 1; id < (int32_t)COUNT_OF(present); id++) {
        if (present[id]) {
            id_map_remove(&map, id);
        }
    }
    assert_int_equal(map.count, 0);
    assert_in_range(map.slot_count, 1, 64);
    id_map_free(&map, NULL);
}

struct two_rings {
    struct perf_event_mmap_page controls[2];
    uint64_t words[2][RING_SIZE / sizeof(uint64_t)];
    struct ring rings[2];
    struct ordering ordering;
};

// A record of 24 bytes, which doesn't divide the ring: a header, a mark and the time.
static void ring_write(struct two_rings *two, int cpu, int64_t time)
{
    struct perf_event_header header = {PERF_RECORD_SWITCH, 0, 24};
    uint64_t words[] = {0, (uint64_t)time * 7, (uint64_t)time};
    memcpy(words, &header, sizeof header);
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        two->words[cpu][two->controls[cpu].data_head % RING_SIZE / 8] = words[index];
        two->controls[cpu].data_head += 8;
    }
}

static void record_expect(struct two_rings *two, int64_t horizon, int cpu, int64_t written,
                          int64_t given)
{
    struct raw_record record;
    assert_true(ordering_next(&two->ordering, horizon, &record));
    assert_int_equal(record.cpu, cpu);
    assert_int_equal(record.time, given);
    assert_int_equal(((const uint64_t *)record.header)[1], written * 7);
}

static void rings_merge_up_to_the_horizon(void **state)
{
    (void)state;
    struct two_rings two = {0};
    for (int cpu = 0; cpu < 2; cpu++) {
        two.rings[cpu] = (struct ring){.cpu = cpu,
                                       .kind = RING_SCHEDULER,
                                       .control = &two.controls[cpu],
                                       .data = (const uint8_t *)two.words[cpu],
                                       .size = RING_SIZE};
    }
    ordering_init(&two.ordering, two.rings, 2);
    struct raw_record record;
    for (int64_t base = 0; base < 1000; base += 100) {
        ring_write(&two, 0, base + 10);
        ring_write(&two, 0, base + 20);
        ring_write(&two, 0, base + 60);
        ring_write(&two, 1, base + 15);
        ordering_begin(&two.ordering);
        record_expect(&two, base + 50, 0, base + 10, base + 10);
        record_expect(&two, base + 50, 1, base + 15, base + 15);
        record_expect(&two, base + 50, 0, base + 20, base + 20);
        assert_false(ordering_next(&two.ordering, base + 50, &record));
        assert_int_equal(two.controls[0].data_head - two.controls[0].data_tail, 24);

        ring_write(&two, 1, base + 18); // late
        ordering_begin(&two.ordering);
        record_expect(&two, base + 99, 1, base + 18, base + 20);
        record_expect(&two, base + 99, 0, base + 60, base + 60);
        assert_false(ordering_next(&two.ordering, base + 99, &record));
    }
    ordering_free(&two.ordering);
}

static void the_tracepoint_is_read_by_its_format(void **state)
{
    (void)state;
    // As on a real-time kernel, which has one more common field.
    const char *format = "name: sched_waking\nID: 321\nformat:\n"
                         "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                         "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
                         "\tfield:unsigned char common_lazy;\toffset:8;\tsize:1;\tsigned:0;\n\n"
                         "\tfield:char comm[16];\toffset:12;\tsize:16;\tsigned:0;\n"
                         "\tfield:pid_t pid;\toffset:28;\tsize:4;\tsigned:1;\n";
    struct wake_layout layout;
    assert_true(wake_layout_parse(format, &layout));
    assert_int_equal(layout.id, 321);
    assert_int_equal(layout.flags, 2);
    assert_int_equal(layout.waker, 4);
    assert_int_equal(layout.woken, 28);
    assert_false(wake_layout_parse("ID: 321\n", &layout));
    assert_false(wake_layout_parse("", &layout));
}

static void a_sample_splits_into_kernel_and_user(void **state)
{
    (void)state;
    uint64_t words[] = {0, 0, 0, 5, PERF_CONTEXT_KERNEL, 11, 12, PERF_CONTEXT_USER, 21};
    struct sample_record *record = NEW(struct sample_record, sizeof words);
    memcpy(record, words, sizeof words);
    record->header.size = sizeof words;
    struct raw_sample sample;
    struct user_registers registers;
    assert_true(record_read_sample(record, &sample, &registers));
    assert_int_equal(sample.kernel_depth, 2);
    assert_int_equal(sample.kernel[1], 12);
    assert_int_equal(sample.user_depth, 1);
    assert_int_equal(sample.user[0], 21);
    assert_null(sample.registers);

    record->depth = 6;
    assert_false(record_read_sample(record, &sample, &registers));
    free(record);
}

static void the_advice_follows_what_the_kernel_refuses(void **state)
{
    (void)state;
    struct rights rights = {.paranoid_known = true, .paranoid = 3};
    const char *remedy = rights.items[RIGHT_WHOLE_CPUS].remedy;
    right_judge(&rights, RIGHT_SAMPLING, EACCES, 2);
    right_judge(&rights, RIGHT_WHOLE_CPUS, EACCES, 0);
    assert_non_null(strstr(remedy, "with CAP_SYS_ADMIN, or run 'sudo sysctl"));
    assert_non_null(strstr(remedy, "kernel.perf_event_paranoid=0"));

    // Without Debian's patch, 3 is as 2.
    right_judge(&rights, RIGHT_SAMPLING, 0, 2);
    right_judge(&rights, RIGHT_WHOLE_CPUS, EACCES, 0);
    assert_non_null(strstr(remedy, "with CAP_PERFMON"));

    right_judge(&rights, RIGHT_WHOLE_CPUS, EPERM, 0);
    assert_non_null(strstr(remedy, "--cap-add PERFMON"));
    right_judge(&rights, RIGHT_WHOLE_CPUS, EMFILE, 0);
    assert_non_null(strstr(remedy, "ulimit -n"));
    rights.paranoid_known = false;
    right_judge(&rights, RIGHT_WHOLE_CPUS, ENOSYS, 0);
    assert_non_null(strstr(remedy, "CONFIG_PERF_EVENTS"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_come_and_go),
        cmocka_unit_test(the_advice_follows_what_the_kernel_refuses),
        cmocka_unit_test(rings_merge_up_to_the_horizon),
        cmocka_unit_test(the_tracepoint_is_read_by_its_format),
        cmocka_unit_test(a_sample_splits_into_kernel_and_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
