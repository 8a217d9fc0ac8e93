// A remote store must answer as the embedded store behind it does. Each read is written out as
// text, from both, on seeded random data.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <ftw.h>
#include <inttypes.h>
#include <signal.h>

#include "base/random.h"
#include "base/units.h"
#include "http/listener.h"
#include "range/scope/scope.h"
#include "server/server.h"
#include "store/embedded/embedded.h"
#include "store/remote/remote.h"
#include "store/remote/shipment.h"

#define START (1700000000 * SECOND + 1) // a double can't hold it
#define WINDOW (10 * SECOND)
#define SERIES 6
#define WINDOWS 5
#define SAMPLES 30

static struct {
    char folder[32];
    struct store *local;
    struct store *remote;
    struct server *server;
    struct access_rules access;
    series_id_list ids;
    int64_t cpu_of_route[2]; // the truth, of all series
} rig;

#define EXPECT(call)                                                                               \
    do {                                                                                           \
        struct error error;                                                                        \
        if (!(call)) {                                                                             \
            fail_msg("%s", error.cause);                                                           \
        }                                                                                          \
    } while (0)

static uint32_t random_stack(struct random *random, struct dictionary *dictionary)
{
    static const char *const names[] = {"main", "caf\u00e9", "a;b c", "<\"\\>"};
    uint32_t frames[3];
    for (size_t level = 0; level < COUNT_OF(frames); level++) {
        const char *name = names[random_below(random, COUNT_OF(names))];
        frames[level] = dictionary_add_frame(
            dictionary, &(struct frame){.function = dictionary_add_text(dictionary, name)});
    }
    return dictionary_add_stack(dictionary, frames, 1 + random_below(random, COUNT_OF(frames)));
}

// Series 0 and 1 have timelines and spans, 2 has times, 3 has no length, and 4 has another unit.
static void fill_samples(struct sample_table *table, struct timeline *timeline,
                         struct random *random, int series, struct interval interval)
{
    struct dictionary *dictionary = table->dictionary;
    int64_t unit = series == 4 ? MICROSECOND : 1;
    struct value_type types[] = {{"samples", "count"}, {"cpu", series == 4 ? "us" : "nanoseconds"}};
    struct sample_source source = {.name = "made",
                                   .types = types,
                                   .type_count = 2,
                                   .wall_clock = true,
                                   .has_start = true,
                                   .watched = interval,
                                   .length = interval.end - interval.start};
    struct sample_sink sink = sample_table_sink(table);
    EXPECT(sink.begin(table, &source, &error));
    for (int index = 0; index < SAMPLES; index++) {
        size_t route = random_below(random, 2);
        struct label label = {dictionary_add_text(dictionary, "route"),
                              dictionary_add_text(dictionary, route == 0 ? "/a" : "/b"), 0};
        int64_t period = (1 + (int64_t)random_below(random, 9)) * MILLISECOND;
        struct labelled_sample sample = {.stack = random_stack(random, dictionary),
                                         .values = (int64_t[]){1, period / unit},
                                         .labels = &label,
                                         .label_count = 1,
                                         .count = 1,
                                         .duration = period,
                                         .on_cpu = true,
                                         .timed = series < 3,
                                         .time = interval.start + (index + 1) * (WINDOW / 40),
                                         .span_id = series < 3 ? random_next(random) : 0};
        sink.add(table, &sample);
        rig.cpu_of_route[route] += period;
        uint32_t thread = (uint32_t)random_below(random, 2);
        ARRAY_PUSH(timeline->samples,
                   (struct sample){sample.time, period, sample.span_id, thread, sample.stack});
        ARRAY_PUSH(timeline->events,
                   (struct scheduler_event){sample.time, thread, 1 - thread, EVENT_WAKE});
    }
    EXPECT(sink.end(table, &source, &error));
}

static void fill_rest(struct profile *profile, struct timeline *timeline, struct random *random,
                      int window, struct interval interval)
{
    // Every window has a new thread, under a serial that another had before.
    ARRAY_PUSH(timeline->threads, (struct thread){.pid = 7, .tid = 7, .serial = 1});
    ARRAY_PUSH(timeline->threads, (struct thread){.pid = 7, .tid = 8 + window, .serial = 2});
    ARRAY_PUSH(timeline->recorded, interval);
    ARRAY_PUSH(timeline->losses, (struct loss){interval.start + SECOND, 3});
    for (int64_t index = 0; index < 2; index++) {
        ARRAY_PUSH(timeline->readings,
                   (struct cpu_reading){interval.start + index * SECOND, 50 * MILLISECOND,
                                        100 * MILLISECOND, 2, index, 10 * index, index, index});
    }
    ARRAY_PUSH(profile->spans.resources, (struct span_resource){.pid = 7});
    for (int index = 0; index < 4; index++) {
        int64_t start = interval.start + (int64_t)random_below(random, WINDOW / 2);
        ARRAY_PUSH(profile->spans.spans,
                   (struct span){.trace_id = {random_next(random), random_next(random)},
                                 .id = random_next(random),
                                 .start = start,
                                 .end = start + SECOND,
                                 .name = dictionary_add_text(&profile->dictionary, "GET /"),
                                 .kind = SPAN_SERVER});
    }
}

static void write_window(struct random *random, int series, int window)
{
    struct profile *profile = profile_new();
    struct sample_table *table = sample_table_new(&profile->dictionary, SUM_NONE);
    struct timeline timeline = {.wall_clock = true, .cpus = 4, .unsampled_share = 0.1 * series};
    int64_t start = START + window * WINDOW;
    struct interval interval = {start, start + (series == 3 ? 0 : WINDOW)};
    fill_samples(table, &timeline, random, series, interval);
    fill_rest(profile, &timeline, random, window, interval);
    struct upload upload = {.digest = {random_next(random)},
                            .interval = interval,
                            .dictionary = &profile->dictionary,
                            .samples = table,
                            .timeline = series < 2 ? &timeline : NULL,
                            .spans = series < 2 ? &profile->spans : NULL};
    char instance[] = {'"', (char)('0' + series), '\0'};
    struct write_result result;
    EXPECT(labels_put(&upload.labels, text_of(LABEL_SERVICE), text_of(series % 2 ? "a" : "b"),
                      &error) &&
           labels_put(&upload.labels, text_of(LABEL_INSTANCE), text_of(instance), &error) &&
           store_write(rig.local, &upload, 1, &result, &error));
    if (window == 0) {
        ARRAY_PUSH(rig.ids, labels_hash(&upload.labels));
    }
    labels_free(&upload.labels);
    timeline_free(&timeline);
    sample_table_free(table);
    profile_free(profile);
}

static void ignore_line(const char *line)
{
    (void)line;
}

static int start(void **state)
{
    (void)state;
    static const struct route_group *const groups[] = {&store_routes, NULL};
    static struct listener listener;
    static struct server_options options;
    signal(SIGPIPE, SIG_IGN);
    snprintf(rig.folder, sizeof rig.folder, "/tmp/corecast-test-XXXXXX");
    assert_non_null(mkdtemp(rig.folder));
    EXPECT(rig.local = embedded_open(&(struct embedded_options){.folder = rig.folder}, &error));
    struct random random = {11};
    for (int index = 0; index < SERIES * WINDOWS; index++) {
        write_window(&random, index % SERIES, index / SERIES);
    }
    options = (struct server_options){.listener = &listener,
                                      .groups = groups,
                                      .access = &rig.access,
                                      .store = rig.local,
                                      .body_limit = 1 << 24,
                                      .memory_limit = 1 << 30,
                                      .log = ignore_line};
    struct http_client *client = NULL;
    EXPECT(listener_open(&listener, "127.0.0.1:0", &error) &&
           (rig.server = server_start(&options, &error)) &&
           (client = http_client_new(server_url(rig.server), 60 * SECOND, 1 << 24, &error)));
    rig.remote = remote_open(client);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int stop(void **state)
{
    (void)state;
    store_close(rig.remote);
    server_stop(rig.server);
    store_close(rig.local);
    ARRAY_FREE(rig.ids);
    return nftw(rig.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_stack(FILE *out, const struct dictionary *dictionary, uint32_t stack)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(dictionary, stack, &depth);
    for (size_t level = 0; level < depth; level++) {
        fprintf(out, "%s/", dictionary_function(dictionary, frames[level]));
    }
}

static void write_numbers(FILE *out, const int64_t *numbers, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        fprintf(out, "%" PRId64 "%c", numbers[index], index + 1 < count ? ' ' : '\n');
    }
}

#define NUMBERS(out, ...)                                                                          \
    write_numbers(out, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

static void write_lists(FILE *out, struct store *store, const struct store_read *read,
                        struct random *random)
{
    series_list list;
    total_list totals;
    stretch_list stretches;
    const char *service = random_below(random, 2) ? "a" : NULL;
    int64_t step = (int64_t)random_below(random, 3) * WINDOW;
    EXPECT(store_list_series(store, read, service, &list, &error));
    EXPECT(store_list_totals(store, read, "cpu", step, &totals, &error));
    EXPECT(store_list_stretches(store, read, &stretches, &error));
    ARRAY_EACH (series, list) {
        NUMBERS(out, series->id, labels_hash(&series->labels), series->extent.start,
                series->extent.end, series->has_spans, series->has_timelines);
        ARRAY_EACH (type, series->types) {
            fprintf(out, "%s in %s\n", type->name, type->unit);
        }
        ARRAY_EACH (pair, series->sample_labels) {
            fprintf(out, "%s=%s\n", pair->name, pair->value);
        }
    }
    ARRAY_EACH (total, totals) {
        NUMBERS(out, total->series, total->start, total->length, total->profiles, total->value);
    }
    ARRAY_EACH (one, stretches) {
        NUMBERS(out, one->series, one->interval.start, one->interval.end, one->has_scheduler,
                one->cpu, one->cpus, one->quota, one->period, one->periods, one->throttled_periods);
    }
    series_list_free(&list);
    ARRAY_FREE(totals);
    ARRAY_FREE(stretches);
}

static void write_timeline(FILE *out, const struct dictionary *dictionary,
                           const struct timeline *timeline)
{
    fprintf(out, "%s %a\n", dictionary_string(dictionary, timeline->source),
            timeline->unsampled_share);
    NUMBERS(out, timeline->cpus, timeline->wall_clock, timeline->is_anonymous,
            timeline->sampled_by_cpu, timeline->losses.count);
    ARRAY_EACH (stretch, timeline->recorded) {
        NUMBERS(out, stretch->start, stretch->end);
    }
    ARRAY_EACH (thread, timeline->threads) {
        NUMBERS(out, thread->pid, thread->tid);
    }
    ARRAY_EACH (sample, timeline->samples) {
        write_stack(out, dictionary, sample->stack);
        NUMBERS(out, sample->time, sample->period, sample->span_id, sample->thread);
    }
    ARRAY_EACH (event, timeline->events) {
        NUMBERS(out, event->time, event->thread, event->other, event->kind);
    }
    ARRAY_EACH (reading, timeline->readings) {
        NUMBERS(out, reading->time, reading->quota, reading->usage, reading->throttled_periods);
    }
}

static void write_profile(FILE *out, struct store *store, const struct store_read *read,
                          struct random *random)
{
    (void)random;
    struct profile *profile = profile_new();
    EXPECT(store_read_timelines(store, read, profile, &error) &&
           store_read_spans(store, read, profile, &error));
    ARRAY_EACH (timeline, profile->timelines) {
        write_timeline(out, &profile->dictionary, timeline);
    }
    ARRAY_EACH (span, profile->spans.spans) {
        fputs(dictionary_string(&profile->dictionary, span->name), out);
        NUMBERS(out, span->trace_id[0], span->trace_id[1], span->id, span->start, span->end,
                span->kind, profile->spans.resources.items[span->resource].pid);
    }
    profile_free(profile);
}

static int compare_lines(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static char *format_row(const struct sample_table *table, size_t place)
{
    const struct table_row *row = &table->rows.items[place];
    const struct label *route = sample_table_find_label(table, row->labels, "route");
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    write_stack(out, table->dictionary, row->stack);
    fputs(route != NULL ? dictionary_string(table->dictionary, route->text) : "", out);
    NUMBERS(out, row->time, row->count, row->duration, row->on_cpu,
            sample_table_link(table, row->link)->span_id);
    ARRAY_EACH (column, table->columns) {
        NUMBERS(out, column->values.items[place]);
    }
    return memory_stream_close(&stream);
}

static void write_samples(FILE *out, struct store *store, const struct store_read *read,
                          struct random *random)
{
    const char *key = "route";
    struct sample_request request = {.type = random_below(random, 2) ? "cpu" : NULL};
    request.least_rate = request.type != NULL && random_below(random, 2) ? 15e6 + 1.0 / 3 : 0;
    request.keeps_times = random_below(random, 3) == 0;
    request.keeps_labels = random_below(random, 3) == 0;
    request.kept_labels.items = &key;
    request.kept_labels.count = random_below(random, 2);
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct sample_table *table =
        sample_table_new(&dictionary, request.keeps_times ? SUM_NONE : SUM_ALL);
    struct sample_sink sink = sample_table_sink(table);
    EXPECT(store_stream_samples(store, read, &request, &dictionary, &sink, &error));
    NUMBERS(out, table->facts.length, table->facts.watched.start, table->facts.watched.end,
            table->facts.default_type);
    note_list lines = {0};
    for (size_t place = 0; place < table->rows.count; place++) {
        ARRAY_PUSH(lines, format_row(table, place));
    }
    ARRAY_SORT(lines, compare_lines);
    ARRAY_EACH (line, lines) {
        fputs(*line, out);
    }
    notes_free(&lines);
    sample_table_free(table);
    dictionary_free(&dictionary);
}

typedef void reading(FILE *out, struct store *store, const struct store_read *read,
                     struct random *random);

static char *answer(reading *write, struct store *store, uint64_t seed)
{
    struct random random = {seed};
    note_list warnings = {0};
    struct store_read read = {.warnings = &warnings};
    read.range.start = START - WINDOW + (int64_t)random_below(&random, WINDOWS * WINDOW);
    read.range.end = read.range.start + (int64_t)random_below(&random, WINDOWS * WINDOW);
    ARRAY_EACH (id, rig.ids) {
        if (random_below(&random, 3) > 0) {
            ARRAY_PUSH(read.series, *id);
        }
    }
    for (int index = 0; seed == 0 && index < 20000; index++) {
        ARRAY_PUSH(read.series, random_next(&random));
    }
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    write(out, store, &read, &random);
    ARRAY_EACH (warning, warnings) {
        fputs(*warning, out);
    }
    notes_free(&warnings);
    ARRAY_FREE(read.series);
    return memory_stream_close(&stream);
}

static void answers_alike(void **state)
{
    (void)state;
    reading *const readings[] = {write_lists, write_samples, write_profile};
    for (size_t index = 0; index < COUNT_OF(readings); index++) {
        size_t size = 0;
        for (uint64_t seed = 0; seed < 40; seed++) {
            char *local = answer(readings[index], rig.local, seed);
            char *remote = answer(readings[index], rig.remote, seed);
            assert_string_equal(remote, local);
            size += strlen(local);
            free(local);
            free(remote);
        }
        assert_true(size > 20000);
    }
}

static void refuses_a_shipment_cut_anywhere(void **state)
{
    (void)state;
    note_list warnings = {0};
    struct store_read read = {{START, START + WINDOW}, rig.ids, NULL, &warnings, false};
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    EXPECT(shipment_write_samples(out, rig.local, &read,
                                  &(struct sample_request){.keeps_times = true}, &error));
    char *whole = memory_stream_close(&stream);
    struct text bytes = {whole, stream.size};
    assert_true(text_take_through(&bytes, "\n"));
    assert_null(shipment_check(bytes));
    while (bytes.size-- > 0) {
        assert_non_null(shipment_check(bytes));
    }
    free(whole);
}

static int64_t scope_total(const char *text, int64_t step)
{
    note_list warnings = {0};
    struct store_read read = {.range = {0, START * 2}, .warnings = &warnings};
    struct selector selector;
    struct scope scope = {0};
    total_list totals = {0};
    EXPECT(selector_parse(&selector, text, &error) &&
           scope_find(&scope, rig.remote, &selector, read, &error) &&
           scope_list_totals(&scope, "cpu", step, &totals, &error));
    int64_t sum = 0;
    ARRAY_EACH (total, totals) {
        sum += total->value * (total->series == rig.ids.items[4] ? MICROSECOND : 1);
    }
    ARRAY_FREE(totals);
    scope_free(&scope);
    selector_free(&selector);
    return sum;
}

static void a_scope_tests_series_and_samples(void **state)
{
    (void)state;
    const int64_t *truth = rig.cpu_of_route;
    assert_int_equal(scope_total("{absent=''}", 0), truth[0] + truth[1]);
    assert_int_equal(scope_total("{route='/a'}", 0), truth[0]);
    assert_int_equal(scope_total("{route!~'.a'}", 2 * WINDOW), truth[1]);
    assert_int_equal(scope_total("{route='/a',service_name='a'}", WINDOW) +
                         scope_total("{route='/a',service_name!='a'}", WINDOW),
                     truth[0]);
    assert_int_equal(scope_total("{route=''}", 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_alike),
        cmocka_unit_test(refuses_a_shipment_cut_anywhere),
        cmocka_unit_test(a_scope_tests_series_and_samples),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
