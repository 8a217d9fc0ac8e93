// The steps between a body and a store that keep totals: slicing, growth, and JFR's labels.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/protobuf_writer.h"
#include "base/random.h"
#include "server/ingest/growth.h"
#include "server/ingest/pyroscope_jfr.h"
#include "server/ingest/tables.h"

static struct sample_table *table_of(struct profile *profile, const char *first, const char *second)
{
    struct dictionary *dictionary = &profile->dictionary;
    struct sample_table *table = sample_table_new(dictionary, SUM_NONE);
    sample_table_add_column(table, dictionary_add_text(dictionary, first), 0);
    sample_table_add_column(table, dictionary_add_text(dictionary, second), 0);
    return table;
}

static struct table_row *add_row(struct sample_table *table, const char *function, int64_t first,
                                 int64_t second)
{
    struct frame frame = {.function = dictionary_add_text(table->dictionary, function)};
    uint32_t id = dictionary_add_frame(table->dictionary, &frame);
    ARRAY_PUSH(table->rows,
               (struct table_row){.stack = dictionary_add_stack(table->dictionary, &id, 1)});
    ARRAY_PUSH(table->columns.items[0].values, first);
    ARRAY_PUSH(table->columns.items[1].values, second);
    return &ARRAY_LAST(table->rows);
}

static int64_t total_of(const struct sample_table *table, size_t place)
{
    int64_t total = 0;
    ARRAY_EACH (value, table->columns.items[place].values) {
        total += *value;
    }
    return total;
}

static void test_slices_add_up_to_the_whole(void **state)
{
    (void)state;
    struct random random = {7};
    for (int round = 0; round < 100; round++) {
        struct profile *profile = profile_new();
        struct holding whole = {table_of(profile, "samples", "cpu"), NEW(struct timeline, 1)};
        struct interval watched = {1000, 1100};
        whole.table->facts = (struct sample_source){.watched = watched, .length = 77};
        ARRAY_PUSH(whole.timeline->recorded, watched);
        for (uint32_t index = 0; index < 50; index++) {
            int64_t time = 1000 + (int64_t)random_below(&random, 101);
            struct table_row *row = add_row(whole.table, "a", 1, time);
            row->timed = index % 8 != 0;
            row->time = row->timed ? time : 0;
            ARRAY_PUSH(whole.timeline->threads, (struct thread){.tid = (int32_t)time});
            ARRAY_PUSH(whole.timeline->events,
                       (struct scheduler_event){time, index, NO_ID, EVENT_BLOCK});
        }
        int64_t cut = 1000 + (int64_t)random_below(&random, 101);
        struct holding halves[] = {holding_slice(&whole, (struct interval){INT64_MIN, cut}),
                                   holding_slice(&whole, (struct interval){cut, INT64_MAX})};
        assert_int_equal(total_of(halves[0].table, 1) + total_of(halves[1].table, 1),
                         total_of(whole.table, 1));
        assert_int_equal(halves[0].table->facts.length + halves[1].table->facts.length, 77);
        assert_int_equal(halves[0].timeline->events.count + halves[1].timeline->events.count, 50);
        ARRAY_EACH (event, halves[1].timeline->events) {
            assert_int_equal(halves[1].timeline->threads.items[event->thread].tid, event->time);
        }
        holding_free(&halves[0]);
        holding_free(&halves[1]);
        holding_free(&whole);
        profile_free(profile);
    }
}

static void test_dating_a_recording_moves_all_of_it_alike(void **state)
{
    (void)state;
    struct profile *profile = profile_new();
    struct holding holding = {table_of(profile, "samples", "cpu"), NEW(struct timeline, 1)};
    struct timeline *timeline = holding.timeline;
    struct table_row *row = add_row(holding.table, "a", 1, 1);
    row->timed = true;
    row->time = 110;
    ARRAY_PUSH(timeline->recorded, (struct interval){100, 200});
    ARRAY_PUSH(timeline->samples, (struct sample){.time = 110});
    ARRAY_PUSH(timeline->events, (struct scheduler_event){.time = 120});
    ARRAY_PUSH(timeline->losses, (struct loss){.time = 130});
    ARRAY_PUSH(timeline->readings, (struct cpu_reading){.time = 140});
    struct dating dating = {.has_end = true, .interval.end = 5200};
    struct error error;
    assert_true(holding_move(&holding, &dating, "a file", &error));
    assert_true(holding_is_dated(&holding) && timeline->wall_clock);
    assert_int_equal(timeline->clock_offset, 5000);
    assert_int_equal(holding_extent(&holding).start, 5100);
    assert_int_equal(timeline->recorded.items[0].end, 5200);
    assert_int_equal(row->time, 5110);
    assert_int_equal(timeline->samples.items[0].time, 5110);
    assert_int_equal(timeline->events.items[0].time, 5120);
    assert_int_equal(timeline->losses.items[0].time, 5130);
    assert_int_equal(timeline->readings.items[0].time, 5140);
    dating.interval.end = INT64_MAX;
    assert_false(holding_move(&holding, &dating, "a file", &error));
    holding_free(&holding);
    profile_free(profile);
}

// Each profile has its own dictionary. Gives -1 where there is no growth to tell.
static int64_t advance(struct baseline *baseline, int64_t of_a, int64_t of_b)
{
    struct profile *profile = profile_new();
    struct sample_table *table = table_of(profile, "alloc_space", "inuse_space");
    if (of_b > 0) {
        add_row(table, "b", of_b, 0);
    }
    add_row(table, "a", of_a - 1, 5);
    add_row(table, "a", 1, 1);
    struct sample_table *growth = baseline_advance(baseline, table);
    int64_t grown = growth != NULL ? total_of(growth, 0) : -1;
    assert_true(growth == NULL || total_of(growth, 1) == 6);
    sample_table_free(growth);
    sample_table_free(table);
    profile_free(profile);
    return grown;
}

static void test_growth_counts_once_and_survives_a_restart(void **state)
{
    (void)state;
    struct baseline baseline = {0};
    assert_int_equal(advance(&baseline, 1000, 0), -1);
    assert_int_equal(advance(&baseline, 1000, 0), 0);
    assert_int_equal(advance(&baseline, 1010, 7), 17);
    assert_int_equal(advance(&baseline, 20, 5000), -1); // the total grew, and a stack shrank
    assert_int_equal(advance(&baseline, 22, 5001), 3);
    assert_int_equal(advance(&baseline, 9000, 0), -1); // a stack is gone
    baseline_free(&baseline);
}

static void write_string(struct protobuf_writer *writer, uint64_t id, const char *text)
{
    size_t entry = protobuf_open(writer, 2);
    protobuf_write_number(writer, 1, id);
    protobuf_write_bytes(writer, 2, text_of(text));
    protobuf_close(writer, entry);
}

static void write_context(struct protobuf_writer *writer, uint64_t id, uint64_t key, uint64_t value)
{
    size_t entry = protobuf_open(writer, 1);
    protobuf_write_number(writer, 1, id);
    size_t context = protobuf_open(writer, 2);
    size_t label = protobuf_open(writer, 1);
    protobuf_write_number(writer, 1, key);
    protobuf_write_number(writer, 2, value);
    protobuf_close(writer, label);
    protobuf_close(writer, context);
    protobuf_close(writer, entry);
}

static void test_a_snapshot_names_jfrs_contexts(void **state)
{
    (void)state;
    struct profile *profile = profile_new();
    struct dictionary *dictionary = &profile->dictionary;
    struct sample_table *table = table_of(profile, "samples", "cpu");
    struct label labels[] = {{dictionary_add_text(dictionary, "context_id"), NO_ID, 9},
                             {dictionary_add_text(dictionary, "span_name_id"), NO_ID, 3}};
    add_row(table, "a", 1, 1)->labels = intern_add(&table->label_sets, labels, sizeof labels);
    labels[0].number = 10;
    add_row(table, "a", 1, 1)->labels = intern_add(&table->label_sets, labels, sizeof *labels);
    struct protobuf_writer snapshot = {0};
    write_context(&snapshot, 9, 1, 2);
    write_string(&snapshot, 1, "customer");
    write_string(&snapshot, 2, "acme");
    write_string(&snapshot, 3, "GET /orders");
    struct error error;
    assert_true(pyroscope_label_jfr(table, protobuf_written(&snapshot), &error));
    uint32_t set = table->rows.items[0].labels;
    assert_string_equal(
        dictionary_string(dictionary, sample_table_find_label(table, set, "customer")->text),
        "acme");
    assert_string_equal(
        dictionary_string(dictionary, sample_table_find_label(table, set, "span_name")->text),
        "GET /orders");
    assert_null(sample_table_find_label(table, set, "context_id"));
    assert_int_equal(table->rows.items[1].labels, 0);
    protobuf_writer_free(&snapshot);
    sample_table_free(table);
    profile_free(profile);
}

// Idle workers show that a pool is larger than the part of it that was used.
static void test_a_slice_keeps_idle_threads_and_their_order(void **state)
{
    (void)state;
    struct timeline timeline = {0};
    for (int32_t tid = 10; tid < 15; tid++) {
        ARRAY_PUSH(timeline.threads, (struct thread){.pid = 10, .tid = tid});
    }
    ARRAY_PUSH(timeline.events, (struct scheduler_event){1, 4, 3, EVENT_WAKE});
    ARRAY_PUSH(timeline.events, (struct scheduler_event){9, 1, NO_ID, EVENT_BLOCK});
    struct timeline *slice = timeline_slice(&timeline, (struct interval){0, 5});
    const int32_t kept[] = {10, 12, 13, 14};
    assert_int_equal(slice->threads.count, COUNT_OF(kept));
    for (size_t index = 0; index < COUNT_OF(kept); index++) {
        assert_int_equal(slice->threads.items[index].tid, kept[index]);
    }
    assert_int_equal(slice->threads.items[slice->events.items[0].thread].tid, 14);
    assert_int_equal(slice->threads.items[slice->events.items[0].other].tid, 13);
    timeline_free(slice);
    free(slice);
    timeline_free(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_slices_add_up_to_the_whole),
        cmocka_unit_test(test_a_slice_keeps_idle_threads_and_their_order),
        cmocka_unit_test(test_dating_a_recording_moves_all_of_it_alike),
        cmocka_unit_test(test_growth_counts_once_and_survives_a_restart),
        cmocka_unit_test(test_a_snapshot_names_jfrs_contexts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
