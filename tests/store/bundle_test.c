// A merged block lists each thread once, and gives each upload back its own.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "store/common/bundle.h"
#include "store/common/lineup.h"

#define PARTS 3
#define THREADS 3 // of each

static void assert_threads_survive(const int32_t tids[PARTS][THREADS])
{
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct timeline all = {0};
    struct part parts[PARTS] = {0};
    for (size_t part = 0; part < PARTS; part++) {
        for (uint32_t thread = 0; thread < THREADS; thread++) {
            ARRAY_PUSH(all.threads, (struct thread){.pid = 1, .tid = tids[part][thread]});
            ARRAY_PUSH(all.samples, (struct sample){.time = thread, .thread = thread});
        }
        part_count_timeline(&parts[part],
                            &(struct timeline){.threads.count = THREADS, .samples.count = THREADS});
    }
    struct cargo cargo = {KIND_SCHEDULE, &dictionary, parts, PARTS, .timeline = &all};
    byte_list bytes = {0};
    struct error error;
    assert_true(cargo_seal(&cargo, 1, &bytes, &error));
    struct bundle bundle;
    assert_int_equal(bundle_open(&bundle, bytes_text(bytes), &dictionary), SEGMENT_READ);
    struct part passed = {0};
    for (size_t part = 0; part < PARTS; part++) {
        struct timeline own = {0};
        bundle_take_timeline(&bundle, &bundle.parts.items[part], &passed, &own);
        assert_int_equal(own.threads.count, THREADS);
        assert_memory_equal(own.threads.items, all.threads.items + part * THREADS,
                            THREADS * sizeof(struct thread));
        timeline_free(&own);
    }
    bundle_free(&bundle);
    ARRAY_FREE(bytes);
    timeline_free(&all);
    dictionary_free(&dictionary);
}

static void each_upload_has_its_threads_in_its_order(void **state)
{
    (void)state;
    assert_threads_survive((const int32_t[][THREADS]){{1, 2, 3}, {3, 1, 4}, {4, 4, 2}});
    assert_threads_survive((const int32_t[][THREADS]){{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
    assert_threads_survive((const int32_t[][THREADS]){{1, 1, 1}, {1, 1, 1}, {1, 2, 1}});
}

static void a_lineup_is_held_to_the_segment(void **state)
{
    (void)state;
    struct thread threads[] = {{.tid = 1}, {.tid = 2}, {.tid = 1}};
    struct body body = {0};
    struct rows rows = lineup_write(&body, &(struct timeline){.threads = {threads, 3, 3}}, 2);
    assert_int_equal(rows.count, 2);
    struct section lineup = lineup_find(&(struct cursor){bytes_text(body.bytes), false});
    assert_int_equal(lineup_apply(&lineup, body.weight - 1, &rows), SEGMENT_DAMAGED);
    rows.count = 1;
    assert_int_equal(lineup_apply(&lineup, body.weight, &rows), SEGMENT_DAMAGED);
    free(rows.items);
    body_free(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_upload_has_its_threads_in_its_order),
        cmocka_unit_test(a_lineup_is_held_to_the_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
