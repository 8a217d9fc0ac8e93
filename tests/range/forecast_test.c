// Forecasts over days of a real store, filled as an agent would: the example recording at chosen
// times, and sums around it.
#include <ftw.h>
#include <math.h>
#include <string.h>

#include "../base/fixture.h"
#include "formats/formats.h"
#include "range/fleet/fleet.h"
#include "store/backend.h"
#include "store/embedded/embedded.h"

#define START (INT64_C(1800000000) * SECOND) // on a minute

struct scene {
    char folder[64];
    struct store *store;
    struct forecast_question question;
    struct range_forecast work;
    struct error error;
    uint64_t uploads;
    const char *tag;     // one more label for what is put next, or NULL
    const char *service; // of what is put next
};

struct recording {
    const char *instance;
    int64_t start;
    double quota;
    bool lacks_events;
    bool lacks_spans;
};

static struct profile *example;
static double example_cores;

static int read_example(void **state)
{
    (void)state;
    const char *perf = CHECKOUT "/examples/recording/perf.txt.gz";
    const char *spans = CHECKOUT "/examples/recording/spans.jsonl.gz";
    struct error error;
    example = profile_new();
    bool good = formats_read_file(example, perf, NULL, &error) &&
                formats_read_spans(example, spans, NULL, &error);
    ARRAY_EACH (timeline, example->timelines) {
        struct interval recorded = timeline->recorded.items[0];
        ARRAY_EACH (sample, timeline->samples) {
            example_cores += (double)sample->period / (double)(recorded.end - recorded.start);
        }
    }
    return !good;
}

static int free_example(void **state)
{
    (void)state;
    profile_free(example);
    return 0;
}

static int open_scene(void **state)
{
    struct scene *scene = NEW(struct scene, 1);
    *scene = (struct scene){.folder = "/tmp/corecast-range-XXXXXX",
                            .service = "shop",
                            .question.range = {START - HOUR, START + 72 * HOUR}};
    assert_non_null(mkdtemp(scene->folder));
    scene->store =
        embedded_open(&(struct embedded_options){.folder = scene->folder}, &scene->error);
    ARRAY_PUSH(scene->question.options.cores, 2);
    *state = scene;
    return scene->store == NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int close_scene(void **state)
{
    struct scene *scene = *state;
    range_forecast_free(&scene->work);
    store_close(scene->store);
    int status = nftw(scene->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    ARRAY_FREE(scene->question.options.cores);
    free(scene);
    return status;
}

static void move_example(int64_t start)
{
    struct timeline *timeline = &example->timelines.items[0];
    int64_t shift = start - timeline->recorded.items[0].start;
    timeline->recorded.items[0].start += shift;
    timeline->recorded.items[0].end += shift;
    ARRAY_EACH (sample, timeline->samples) {
        sample->time += shift;
    }
    ARRAY_EACH (event, timeline->events) {
        event->time += shift;
    }
    ARRAY_EACH (span, example->spans.spans) {
        span->start += shift;
        span->end += shift;
    }
}

static void put(struct scene *scene, const char *instance, struct upload upload)
{
    assert_true(
        labels_put(&upload.labels, text_of(LABEL_SERVICE), text_of(scene->service), &scene->error));
    assert_true(instance == NULL || labels_put(&upload.labels, text_of(LABEL_INSTANCE),
                                               text_of(instance), &scene->error));
    assert_true(scene->tag == NULL ||
                labels_put(&upload.labels, text_of("tag"), text_of(scene->tag), &scene->error));
    upload.digest[0] = ++scene->uploads;
    upload.dictionary = &example->dictionary;
    struct write_result result;
    assert_true(store_write(scene->store, &upload, 1, &result, &scene->error));
    labels_free(&upload.labels);
}

static void put_profile(struct scene *scene, const char *instance, struct interval interval,
                        double cores, const struct timeline *timeline)
{
    struct sample_table *table = sample_table_new(&example->dictionary, SUM_NONE);
    struct sample_sink sink = sample_table_sink(table);
    struct sample_source source = {.name = "",
                                   .format = "",
                                   .types = &(struct value_type){"cpu", "nanoseconds"},
                                   .type_count = 1,
                                   .wall_clock = true,
                                   .has_start = true,
                                   .watched = interval,
                                   .length = interval.end - interval.start};
    int64_t cpu = llround(cores * (double)source.length);
    assert_true(sink.begin(sink.context, &source, &scene->error));
    sink.add(sink.context, &(struct labelled_sample){.values = &cpu, .count = 1});
    assert_true(sink.end(sink.context, &source, &scene->error));
    put(scene, instance,
        (struct upload){.interval = interval, .samples = table, .timeline = timeline});
    sample_table_free(table);
}

// Usage is a multiple of the example's.
static void put_sums(struct scene *scene, const char *instance, int64_t start, int64_t length,
                     double usage)
{
    put_profile(scene, instance, (struct interval){start, start + length}, usage * example_cores,
                NULL);
}

static void put_recording(struct scene *scene, struct recording recording)
{
    move_example(recording.start);
    struct timeline timeline = example->timelines.items[0];
    struct interval interval = timeline.recorded.items[0];
    struct cpu_reading reading = {.time = interval.start,
                                  .quota = llround(recording.quota * 100 * MILLISECOND),
                                  .period = 100 * MILLISECOND,
                                  .cpus = 2,
                                  .usage = -1};
    timeline.readings.items = &reading;
    timeline.readings.count = 1;
    timeline.events.count = recording.lacks_events ? 0 : timeline.events.count;
    put_profile(scene, recording.instance, interval, example_cores, &timeline);
    if (!recording.lacks_spans) {
        put(scene, recording.instance,
            (struct upload){.interval = interval, .spans = &example->spans});
    }
}

static const struct forecast *forecast_of(struct scene *scene)
{
    range_forecast_free(&scene->work);
    if (!range_forecast_make(&scene->work, scene->store, &scene->question, NULL, &scene->error)) {
        fail_msg("%s", scene->error.cause);
    }
    return scene->work.forecast;
}

static void replicas_are_those_alive_at_once(void **state)
{
    struct scene *scene = *state;
    put_sums(scene, "a", START, 10 * HOUR, 0.5);
    put_sums(scene, "a-restarted", START + 10 * HOUR - MINUTE, 10 * HOUR, 0.5);
    put_sums(scene, "b", START + 5 * HOUR, 10 * HOUR, 0.5);
    put_recording(scene, (struct recording){"a-restarted", START + 19 * HOUR, .quota = 4});
    const struct forecast *forecast = forecast_of(scene);
    assert_int_equal(scene->work.facts.usage.instances, 3);
    assert_int_equal(forecast->recorded.replicas, 2);
    assert_float_equal(forecast->advice.saved_cores, (4 - 2) * 1.5, 0.02);
}

static const struct range_usage *usage_of(struct scene *scene)
{
    range_forecast_free(&scene->work);
    assert_true(
        range_forecast_survey(&scene->work, scene->store, &scene->question, NULL, &scene->error));
    return &scene->work.facts.usage;
}

static void a_replica_with_two_names_counts_once(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"host/shop.service", .start = START});
    put_sums(scene, "10.0.0.1:6060", START, 24 * SECOND, 1);
    assert_int_equal(usage_of(scene)->replicas, 1);
    assert_float_equal(usage_of(scene)->mean_replicas, 1, 1e-6);
    assert_true(usage_of(scene)->may_have_more_replicas);

    // Once both are seen in the same way, they are two.
    scene->tag = "sdk";
    put_sums(scene, "host/shop.service", START, 24 * SECOND, 1);
    assert_int_equal(usage_of(scene)->replicas, 2);
    assert_false(usage_of(scene)->may_have_more_replicas);
}

static void an_instances_tagged_sums_add_up(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"a", .start = START});
    static const char *const tags[] = {"x", "y", "z"};
    for (size_t index = 0; index < COUNT_OF(tags); index++) {
        scene->tag = tags[index];
        put_sums(scene, "a", START, MINUTE, 0.5);
    }
    assert_float_equal(usage_of(scene)->peak.cores, 1.5 * example_cores, 0.001);

    // Series that follow each other within a minute don't.
    scene->tag = "before";
    put_sums(scene, "a", START + HOUR, MINUTE / 2, 2);
    scene->tag = "after";
    put_sums(scene, "a", START + HOUR + MINUTE / 2, MINUTE / 2, 2);
    assert_float_equal(usage_of(scene)->peak.cores, 2 * example_cores, 0.001);
}

static void todays_size_outlasts_the_last_recording(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"a", START, .quota = 0.6});
    put_sums(scene, "a", START + HOUR, HOUR, 0.5);
    assert_float_equal(cpu_size_cores(usage_of(scene)->size), 0.6, 1e-6);
}

static void sums_without_an_instance_count_as_watched(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"pid:7", .start = START});
    put_sums(scene, NULL, START, 30 * HOUR, 0.5);
    assert_float_equal(usage_of(scene)->alive_seconds, 30 * 3600, 1);
    assert_int_equal(usage_of(scene)->replicas, 1);
}

static void the_request_follows_the_whole_range(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"a", .start = START});
    double at_the_peak = forecast_of(scene)->advice.request_cores;
    put_sums(scene, "a", START + HOUR, 30 * HOUR, 0.25);
    const struct forecast *forecast = forecast_of(scene);
    assert_float_equal(forecast->advice.request_cores, at_the_peak / 4, 0.05);
    assert_float_equal(scene->work.facts.usage.mean_cores, example_cores / 4, 0.01);
    assert_float_equal(forecast->recorded.mean_cores, example_cores, 0.05);
}

static void a_near_peak_is_met_and_a_far_one_refused(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"a", .start = START});
    double recorded = forecast_of(scene)->baseline.latency.value[STATISTIC_P99];

    put_sums(scene, "b", START + HOUR, MINUTE, 1.48);
    const struct forecast *forecast = forecast_of(scene);
    assert_float_equal(forecast->options.traffic, 1.5, 1e-6);
    assert_true(forecast->baseline.latency.value[STATISTIC_P99] > 1.1 * recorded);
    assert_true(forecast->advice.given); // today's size does as well as itself
    assert_contains(forecast->warnings.items[0], "--traffic 1.5,");

    scene->question.options.traffic = 1.2;
    assert_false(forecast_of(scene)->advice.given);

    scene->question.options.traffic = 1.8;
    assert_contains(forecast_of(scene)->warnings.items[0], "only 1.20 times the peak's");

    scene->question.options.traffic = 0;
    put_sums(scene, "b", START + 2 * HOUR, MINUTE, 2.49);
    forecast = forecast_of(scene);
    assert_false(forecast->advice.given);
    assert_contains(forecast->advice.reason, "--traffic 2.5 would cover it");
    scene->question.options.traffic = 2.5;
    forecast_of(scene);
    assert_false(scene->work.facts.misses_peak);
}

static void goals_are_held_to_todays_limit(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"a", .start = START});
    put_recording(scene, (struct recording){"a", START + HOUR, .quota = 0.6, .lacks_spans = true});
    scene->question.options.cores.items[0] = 0.6;
    const struct forecast *forecast = forecast_of(scene);
    assert_int_equal(scene->work.facts.windows.count, 1);
    assert_true(forecast->recorded.limited && scene->work.facts.is_resized);
    assert_float_equal(forecast->recorded.cores, 0.6, 1e-6);
    double today = forecast->baseline.latency.value[STATISTIC_P99];
    assert_true(today > 2 * forecast->recorded.latency.value[STATISTIC_P99]);
    assert_float_equal(forecast->candidates.items[0].latency.value[STATISTIC_P99], today, 1e-3);
}

static void samples_and_events_are_never_mixed(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"a", START, .lacks_events = true});
    assert_false(forecast_of(scene)->evidence.scheduler);
    int64_t end = example->timelines.items[0].recorded.items[0].end;
    put_recording(scene, (struct recording){"a", .start = end});
    const struct forecast *forecast = forecast_of(scene);
    assert_true(forecast->evidence.scheduler);
    assert_float_equal(forecast->recorded.seconds, (double)(end - START) / SECOND, 0.01);
}

static void a_service_that_shrank_or_pauses_is_marked(void **state)
{
    struct scene *scene = *state;
    put_sums(scene, "a", START, 20 * HOUR, 0.5);
    put_sums(scene, "b", START, 20 * HOUR, 0.5);
    assert_false(usage_of(scene)->has_lost_replicas || usage_of(scene)->is_intermittent);
    put_sums(scene, "a", START + 60 * HOUR, 2 * HOUR, 0.5);
    const struct range_usage *usage = usage_of(scene);
    assert_true(usage->has_lost_replicas && usage->is_intermittent && !usage->is_gone);
}

// It cancels at the Nth report of progress.
struct canceller {
    int left;
    atomic_bool cancelled;
};

static void count_down(void *context, const char *stage, double done)
{
    (void)stage;
    (void)done;
    struct canceller *canceller = context;
    canceller->cancelled = --canceller->left <= 0;
}

static void cancelling_at_any_stage_gives_no_answer(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"a", .start = START});
    for (int reports = 1;; reports++) {
        struct canceller canceller = {.left = reports};
        struct progress progress = {count_down, &canceller, &canceller.cancelled};
        range_forecast_free(&scene->work);
        bool good = range_forecast_make(&scene->work, scene->store, &scene->question, &progress,
                                        &scene->error);
        assert_int_equal(good, !canceller.cancelled);
        if (good) {
            assert_true(reports > 4);
            return;
        }
        assert_int_equal(scene->error.kind, ERROR_CANCELLED);
    }
}

static enum confidence_level ask_fleet(struct scene *scene, struct fleet_cache *cache)
{
    struct fleet fleet;
    struct fleet_request request = {.question = &scene->question, .cache = cache};
    assert_true(fleet_make(&fleet, scene->store, &request, &scene->error));
    enum confidence_level level = fleet.services.items[0].verdict.confidence.level;
    fleet_free(&fleet);
    return level;
}

static void the_cache_follows_the_data_and_not_the_clock(void **state)
{
    struct scene *scene = *state;
    struct fleet_cache cache = FLEET_CACHE_EMPTY;
    put_recording(scene, (struct recording){"a", .start = START});
    scene->question.range.end = START + 10 * HOUR;
    assert_int_equal(ask_fleet(scene, &cache), CONFIDENCE_LOW);
    scene->question.range.end += HOUR;
    assert_int_equal(ask_fleet(scene, &cache), CONFIDENCE_LOW);
    assert_int_equal(cache.entries.count, 1);
    put_sums(scene, "a", START + HOUR, 2 * HOUR, 0.5);
    assert_int_equal(ask_fleet(scene, &cache), CONFIDENCE_MEDIUM);
    scene->question.range.end += DAY; // by when the service has gone
    assert_int_equal(ask_fleet(scene, &cache), CONFIDENCE_LOW);
    put_sums(scene, "a", START + 4 * HOUR, MINUTE, 5);
    assert_int_equal(ask_fleet(scene, &cache), CONFIDENCE_NONE);

    for (uint64_t key = 0; key < 2 * FLEET_CACHE_SIZE; key++) {
        fleet_cache_keep(&cache, (struct fleet_key){key, 0}, &(struct fleet_verdict){0});
    }
    assert_int_equal(cache.entries.count, FLEET_CACHE_SIZE);
    ARRAY_FREE(cache.entries);
}

// What other servers seem to do. Each claim takes the next letter: the task is Ours, Theirs, Done,
// or done with Garbage; claiming Fails; or the request is Cancelled, while the task is theirs, or
// with a small letter ours. Each end of a claim is noted: with a Result, or Withdrawn.
static struct others {
    const char *script;
    char endings[8];
    char *result; // the last one
    atomic_bool cancelled;
    struct store_backend backend;
} others;

static bool claim_by_script(struct store *store, struct shared_task *task,
                            const struct progress *progress, enum task_state *state, char **result,
                            struct error *error)
{
    (void)store;
    (void)task;
    (void)progress;
    char letter = *others.script++;
    assert_int_not_equal(letter, '\0');
    others.cancelled = letter == 'C' || letter == 'c';
    *state = letter == 'O' || letter == 'c' ? TASK_OURS : TASK_THEIRS;
    if (letter == 'D' || letter == 'G') {
        *state = TASK_DONE;
        *result = memory_format("%s", letter == 'D' ? others.result : "1 3 1 soon");
    }
    return letter != 'F' || error_set(error, "Wait.", "no quorum") ||
           error_mark(error, ERROR_UNAVAILABLE);
}

static void note_ending(struct store *store, const struct shared_task *task, const char *result)
{
    (void)store;
    (void)task;
    others.endings[strlen(others.endings)] = result != NULL ? 'R' : 'W';
    if (result != NULL) {
        free(others.result);
        others.result = memory_format("%s", result);
    }
}

// Two services that are alike. Returns their saving, or NAN for a failure.
static double ask_among_others(struct scene *scene, const char *script, const char *endings)
{
    others.script = script;
    others.cancelled = false;
    memset(others.endings, 0, sizeof others.endings);
    struct fleet fleet;
    struct progress progress = {.cancelled = &others.cancelled};
    struct fleet_request request = {.question = &scene->question, .progress = &progress};
    double saved =
        fleet_make(&fleet, scene->store, &request, &scene->error) ? fleet.saved_cores : NAN;
    fleet_free(&fleet);
    assert_string_equal(others.script, "");
    assert_string_equal(others.endings, endings);
    return saved;
}

static bool fail_timelines(struct store *store, const struct store_read *read,
                           struct profile *profile, struct error *error)
{
    (void)store;
    (void)read;
    (void)profile;
    return error_set(error, "Start it.", "a shard is away") || error_mark(error, ERROR_UNAVAILABLE);
}

static void a_fleet_is_whole_whatever_other_servers_do(void **state)
{
    struct scene *scene = *state;
    put_recording(scene, (struct recording){"a", .start = START});
    scene->service = "twin";
    put_recording(scene, (struct recording){"a", .start = START});
    scene->question.range.end = START + HOUR;
    scene->question.options.cores.items[0] = 1.9;
    others.backend = *scene->store->backend;
    others.backend.claim_task = claim_by_script;
    others.backend.finish_task = note_ending;
    scene->store->backend = &others.backend;

    double saved = ask_among_others(scene, "OD", "R");
    assert_true(saved > 0);
    assert_true(ask_among_others(scene, "TTTDD", "") == saved);
    assert_true(ask_among_others(scene, "TDO", "R") == saved);
    assert_true(ask_among_others(scene, "GD", "") == saved);
    assert_true(ask_among_others(scene, "TF", "") == saved);

    assert_true(isnan(ask_among_others(scene, "TDC", "")));
    assert_int_equal(scene->error.kind, ERROR_CANCELLED);
    assert_true(isnan(ask_among_others(scene, "c", "W")));
    assert_int_equal(scene->error.kind, ERROR_CANCELLED);
    others.backend.read_timelines = fail_timelines;
    assert_true(isnan(ask_among_others(scene, "", "")));
    assert_int_equal(scene->error.kind, ERROR_UNAVAILABLE);
    free(others.result);
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, open_scene, close_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(replicas_are_those_alive_at_once),
        SCENE(a_replica_with_two_names_counts_once),
        SCENE(an_instances_tagged_sums_add_up),
        SCENE(todays_size_outlasts_the_last_recording),
        SCENE(sums_without_an_instance_count_as_watched),
        SCENE(a_service_that_shrank_or_pauses_is_marked),
        SCENE(the_request_follows_the_whole_range),
        SCENE(a_near_peak_is_met_and_a_far_one_refused),
        SCENE(goals_are_held_to_todays_limit),
        SCENE(samples_and_events_are_never_mixed),
        SCENE(cancelling_at_any_stage_gives_no_answer),
        SCENE(the_cache_follows_the_data_and_not_the_clock),
        SCENE(a_fleet_is_whole_whatever_other_servers_do),
    };
    return cmocka_run_group_tests(tests, read_example, free_example);
}
