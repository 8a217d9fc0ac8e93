#include "conformance.h"

#include <pthread.h>

#define SEEDS 4
#define STEPS 130
#define SLOT (6 * 60 * SECOND)
#define WRITERS 6
#define WRITES 30
#define CROWD_LENGTH (INT64_C(300) << WRITES) // its low bits are free to tell uploads apart

static const struct subject *subject;

static void write_new(struct store *store, specimen_list *stored, struct specimen specimen)
{
    struct write_result result;
    struct error error;
    ASSERT_WORKS(specimen_write(store, &specimen, &result, &error), error);
    assert_true(result.stored == 1 && result.repeats == 0);
    ARRAY_PUSH(*stored, specimen);
}

static void write_again(struct store *store, const struct specimen *specimen)
{
    struct write_result result;
    struct error error;
    ASSERT_WORKS(specimen_write(store, specimen, &result, &error), error);
    assert_true(result.stored == 0 && result.repeats == 1);
}

struct model {
    struct random random;
    struct store *store;
    specimen_list stored;
    int64_t slots; // how long the data goes on
};

// Only the last series has uploads that overlap, some of them by hours.
static void model_write(struct model *model)
{
    struct random *random = &model->random;
    int series = (int)random_below(random, SPECIMEN_SERIES);
    int64_t start = SPECIMEN_EPOCH + ((int64_t)random_below(random, model->slots) - 20) * SLOT;
    int64_t length = SLOT >> random_below(random, 2);
    if (series == SPECIMEN_SERIES - 1) {
        length = SECOND << random_below(random, 15);
    } else {
        start += series * SLOT / 3; // so that some cross into the next hour
    }
    ARRAY_EACH (known, model->stored) {
        if (known->series == series && known->interval.start == start) {
            series = SPECIMEN_SERIES - 1;
        }
    }
    enum specimen_kind kind = random_below(random, SPECIMEN_KINDS);
    write_new(
        model->store, &model->stored,
        specimen_make(random_next(random), series, kind, (struct interval){start, start + length}));
}

// Faults hide at the edges of hours, uploads and samples.
static int64_t model_pick_time(struct model *model)
{
    struct random *random = &model->random;
    const struct specimen *near = &model->stored.items[random_below(random, model->stored.count)];
    const int64_t times[] = {near->interval.start, near->interval.end, near->rows[9].time,
                             near->interval.start / AN_HOUR * AN_HOUR,
                             near->interval.start / A_DAY * A_DAY + A_DAY};
    return times[random_below(random, COUNT_OF(times))] + (int64_t)random_below(random, 3) - 1;
}

static void model_read(struct model *model)
{
    struct random *random = &model->random;
    int64_t one = model_pick_time(model);
    int64_t other = model_pick_time(model);
    struct interval range = {MINIMUM(one, other), MAXIMUM(one, other)};
    range = random_below(random, 8) == 0 ? ALL_TIME : range;
    const char *route = "route";
    const struct sample_request requests[] = {
        {.type = "cpu"},
        {.type = NULL},
        {.type = "cpu", .keeps_times = true},
        {.type = "cpu", .kept_labels = {&route, 1, 1}},
        {.type = "cpu", .least_rate = 50000},
    };
    oracle_check_samples(model->store, &model->stored, (int)random_below(random, 4) - 1, range,
                         &requests[random_below(random, COUNT_OF(requests))]);
    const int64_t steps[] = {0, 7 * SECOND, AN_HOUR, 5 * AN_HOUR / 2, A_DAY, 30 * A_DAY};
    oracle_check_totals(model->store, &model->stored, range,
                        steps[random_below(random, COUNT_OF(steps))]);
    oracle_check_series(model->store, &model->stored, range);
    oracle_check_timelines(model->store, &model->stored, (int)random_below(random, 2), range);
}

static void model_step(struct model *model)
{
    size_t choice = random_below(&model->random, 100);
    if (choice < 60 || model->stored.count == 0) {
        model_write(model);
    } else if (choice < 68) {
        write_again(model->store,
                    &model->stored.items[random_below(&model->random, model->stored.count)]);
    } else if (choice < 72) {
        subject->keep_up(model->store);
        for (int count = 0; count < 4; count++) {
            model_read(model);
        }
    } else if (choice < 74) {
        store_close(model->store);
        model->store = subject->open();
    } else {
        model_read(model);
    }
}

static void agrees_with_a_naive_model(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        subject->reset();
        // From 4 hours to 3 months.
        struct model model = {{seed}, subject->open(), {0}, INT64_C(40) << (3 * seed)};
        for (int step = 0; step < STEPS; step++) {
            model_step(&model);
        }
        store_close(model.store);
        ARRAY_FREE(model.stored);
    }
}

struct crowd {
    struct store *store;
    specimen_list specimens;
    atomic_size_t stored;
    atomic_int running;
};

// Every writer sends every specimen.
static void *write_all(void *context)
{
    struct crowd *crowd = context;
    ARRAY_EACH (specimen, crowd->specimens) {
        struct write_result result;
        struct error error;
        crowd->stored +=
            specimen_write(crowd->store, specimen, &result, &error) ? result.stored : 0;
    }
    crowd->running--;
    return NULL;
}

static void *keep_compacting(void *context)
{
    struct crowd *crowd = context;
    while (crowd->running > 0) {
        subject->keep_up(crowd->store);
    }
    return NULL;
}

// They arrive in order. The length tells which of them a read has found.
static void check_prefix(struct crowd *crowd)
{
    int64_t acknowledged = (INT64_C(1) << crowd->stored) - 1;
    const struct sample_request request = {.type = "cpu"};
    struct sums sums;
    struct error error;
    note_list warnings = {0};
    ASSERT_WORKS(sums_read(crowd->store, 0, ALL_TIME, &request, &warnings, &sums, &error), error);
    int64_t found = sums.length % (INT64_C(1) << WRITES);
    specimen_list seen = {0};
    for (size_t index = 0; index < WRITES; index++) {
        if (found >> index & 1) {
            ARRAY_PUSH(seen, crowd->specimens.items[index]);
        }
    }
    assert_int_equal(found & acknowledged, acknowledged);
    assert_true(!subject->reads_one_moment || (found & (found + 1)) == 0);
    assert_int_equal(sums.length / CROWD_LENGTH, seen.count);
    assert_int_equal(warnings.count, 0);
    assert_int_equal(sums.total, sums_expect(&seen, 0, ALL_TIME, &request).total);
    ARRAY_FREE(seen);
}

static void reads_whole_uploads_beside_writers_and_compaction(void **state)
{
    (void)state;
    subject->reset();
    struct crowd crowd = {.store = subject->open(), .running = WRITERS};
    for (int64_t index = 0; index < WRITES; index++) {
        int64_t start = SPECIMEN_EPOCH + index * 7 % WRITES * 3 * SLOT;
        ARRAY_PUSH(crowd.specimens,
                   specimen_make(index, 0, index % SPECIMEN_KINDS,
                                 (struct interval){start, start + CROWD_LENGTH + (1 << index)}));
    }
    pthread_t threads[WRITERS + 1];
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        pthread_create(&threads[index], NULL, index > 0 ? write_all : keep_compacting, &crowd);
    }
    while (crowd.running > 0) {
        check_prefix(&crowd);
    }
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        pthread_join(threads[index], NULL);
    }
    assert_int_equal(crowd.stored, WRITES);
    check_prefix(&crowd);
    store_close(crowd.store);
    ARRAY_FREE(crowd.specimens);
}

static void write_span(struct store *store, const char *service, struct span span)
{
    struct profile *profile = profile_new();
    span.name = dictionary_add_text(&profile->dictionary, service);
    ARRAY_PUSH(profile->spans.resources, (struct span_resource){.service = span.name});
    ARRAY_PUSH(profile->spans.spans, span);
    struct upload upload = {.digest = {span.id},
                            .interval = {span.start, span.end},
                            .dictionary = &profile->dictionary,
                            .spans = &profile->spans};
    struct write_result result;
    struct error error;
    ASSERT_WORKS(labels_put(&upload.labels, text_of(LABEL_SERVICE), text_of(service), &error) &&
                     store_write(store, &upload, 1, &result, &error),
                 error);
    labels_free(&upload.labels);
    profile_free(profile);
}

static void finds_the_callers_of_requests_in_any_series(void **state)
{
    (void)state;
    subject->reset();
    struct store *store = subject->open();
    const int64_t now = SPECIMEN_EPOCH;
    write_span(store, "shop", (struct span){{1, 1}, 2, 1, now, now + 9, .kind = SPAN_SERVER});
    write_span(store, "front", (struct span){{1, 1}, 1, 0, now - 5, now + 20, .kind = SPAN_CLIENT});
    write_span(store, "front", (struct span){{1, 2}, 1, 0, now - 4, now + 20, .kind = SPAN_CLIENT});
    subject->keep_up(store);
    struct store_read read = {.range = {now, now + 1}};
    series_list list;
    struct error error;
    ASSERT_WORKS(store_list_series(store, &read, "shop", &list, &error), error);
    assert_true(list.count == 1 && list.items[0].has_spans && list.items[0].types.count == 0);
    read.series = (series_id_list){&list.items[0].id, 1, 1};
    struct profile *profile = profile_new();
    ASSERT_WORKS(store_read_spans(store, &read, profile, &error), error);
    assert_int_equal(profile->spans.spans.count, 2);
    ARRAY_EACH (span, profile->spans.spans) {
        uint32_t service = profile->spans.resources.items[span->resource].service;
        assert_int_equal(span->trace_id[1], 1);
        assert_string_equal(dictionary_string(&profile->dictionary, service),
                            span->kind == SPAN_SERVER ? "shop" : "front");
    }

    const atomic_bool cancelled = true;
    read.progress = &(struct progress){.cancelled = &cancelled};
    assert_false(store_read_spans(store, &read, profile, &error));
    assert_int_equal(error.kind, ERROR_CANCELLED);
    profile_free(profile);
    series_list_free(&list);
    store_close(store);
}

int conformance_run(const char *name, const struct subject *given)
{
    subject = given;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_naive_model),
        cmocka_unit_test(reads_whole_uploads_beside_writers_and_compaction),
        cmocka_unit_test(finds_the_callers_of_requests_in_any_series),
    };
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}
