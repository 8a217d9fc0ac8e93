#include "specimen.h"

#include <inttypes.h>

#define PID 100

struct specimen specimen_make(uint64_t number, int series, enum specimen_kind kind,
                              struct interval interval)
{
    struct random random = {number};
    struct specimen specimen = {number, series, kind, interval, 0, {{0}}};
    specimen.row_count = SPECIMEN_ROW_LIMIT - random_below(&random, SPECIMEN_ROW_LIMIT / 2);
    int64_t step = (interval.end - interval.start) / (int64_t)specimen.row_count;
    for (size_t index = 0; index < specimen.row_count; index++) {
        struct specimen_row *row = &specimen.rows[index];
        row->stack = (int)random_below(&random, SPECIMEN_STACKS);
        row->route = (int)random_below(&random, SPECIMEN_ROUTES);
        row->thread = (int)random_below(&random, SPECIMEN_THREADS);
        row->time = interval.start + (int64_t)index * step + (int64_t)random_below(&random, step);
        row->cpu = 1 + (int64_t)random_below(&random, MILLISECOND);
    }
    return specimen;
}

specimen_list specimen_make_hours(int series, enum specimen_kind kind, int64_t first, int64_t count)
{
    specimen_list specimens = {0};
    for (int64_t hour = first; hour < first + count; hour++) {
        int64_t start = SPECIMEN_EPOCH + hour * AN_HOUR;
        ARRAY_PUSH(specimens, specimen_make(hour, series, kind,
                                            (struct interval){start, start + AN_HOUR / 6}));
    }
    return specimens;
}

// They would break any path or SQL that they became part of.
label_set specimen_labels(int series)
{
    static const char *const instances[] = {"../../a", "'); DROP TABLE series; --", "c"};
    label_set labels = {0};
    struct error error;
    labels_put(&labels, text_of(LABEL_SERVICE), text_of(series < 2 ? "shop" : "bank"), &error);
    labels_put(&labels, text_of(LABEL_INSTANCE), text_of(instances[series]), &error);
    return labels;
}

uint64_t specimen_series_id(int series)
{
    label_set labels = specimen_labels(series);
    uint64_t id = labels_hash(&labels);
    labels_free(&labels);
    return id;
}

struct store_read specimen_read(int series, struct interval range, note_list *warnings)
{
    struct store_read read = {.range = range, .warnings = warnings};
    for (int each = 0; each < SPECIMEN_SERIES; each++) {
        if (series < 0 || series == each) {
            ARRAY_PUSH(read.series, specimen_series_id(each));
        }
    }
    return read;
}

// Names that don't pack make even a small block large enough to be a file.
static uint32_t add_stack(struct dictionary *dictionary, int stack)
{
    struct random random = {(uint64_t)stack};
    char name[256];
    int size = snprintf(name, sizeof name, "%d_", stack);
    while (size < 200) {
        size += snprintf(name + size, sizeof name - size, "%" PRIx64, random_next(&random));
    }
    struct frame leaf = {.function = dictionary_add_text(dictionary, name)};
    struct frame root = {.function = dictionary_add_text(dictionary, "main")};
    uint32_t frames[] = {dictionary_add_frame(dictionary, &leaf),
                         dictionary_add_frame(dictionary, &root)};
    return dictionary_add_stack(dictionary, frames, COUNT_OF(frames));
}

int specimen_stack(const struct dictionary *dictionary, uint32_t stack)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(dictionary, stack, &depth);
    return depth == 2 ? atoi(dictionary_function(dictionary, frames[0])) : -1;
}

static struct sample_table *make_table(const struct specimen *specimen,
                                       struct dictionary *dictionary)
{
    static const struct value_type types[] = {{"cpu", "nanoseconds"}, {"samples", "count"}};
    bool is_timed = specimen->kind != SPECIMEN_SUMMED;
    struct sample_source source = {.types = types,
                                   .type_count = 1 + is_timed,
                                   .wall_clock = true,
                                   .has_start = true,
                                   .watched = specimen->interval,
                                   .length = specimen->interval.end - specimen->interval.start};
    struct sample_table *table = sample_table_new(dictionary, SUM_NONE);
    struct sample_sink sink = sample_table_sink(table);
    struct error error;
    sink.begin(sink.context, &source, &error);
    for (size_t index = 0; index < specimen->row_count; index++) {
        const struct specimen_row *row = &specimen->rows[index];
        const char route[] = {(char)('0' + row->route), '\0'};
        struct label labels[] = {
            {dictionary_add_text(dictionary, LABEL_PID), NO_ID, PID},
            {dictionary_add_text(dictionary, LABEL_TID), NO_ID, PID + row->thread},
            {dictionary_add_text(dictionary, "route"), dictionary_add_text(dictionary, route), 0},
        };
        sink.add(sink.context, &(struct labelled_sample){.stack = add_stack(dictionary, row->stack),
                                                         .values = (int64_t[]){row->cpu, 1},
                                                         .labels = labels,
                                                         .label_count = 2 + (row->route > 0),
                                                         .count = 1,
                                                         .duration = row->cpu,
                                                         .on_cpu = true,
                                                         .timed = is_timed,
                                                         .time = row->time});
    }
    sink.end(sink.context, &source, &error);
    return table;
}

static struct timeline make_timeline(const struct specimen *specimen,
                                     const struct sample_table *table)
{
    struct timeline timeline = {.cpus = 4, .wall_clock = true};
    ARRAY_PUSH(timeline.recorded, specimen->interval);
    for (int thread = 0; thread < SPECIMEN_THREADS; thread++) {
        // With an odd number they aren't the profile's threads, so its samples won't serve.
        ARRAY_PUSH(timeline.threads,
                   (struct thread){.pid = PID, .tid = PID + thread + (int)(specimen->number % 2)});
    }
    for (size_t index = 0; index < specimen->row_count; index++) {
        const struct specimen_row *row = &specimen->rows[index];
        ARRAY_PUSH(timeline.samples, (struct sample){row->time, row->cpu, 0, row->thread,
                                                     table->rows.items[index].stack});
        ARRAY_PUSH(timeline.events,
                   (struct scheduler_event){row->time, row->thread, NO_ID, EVENT_SWITCH_IN});
        ARRAY_PUSH(timeline.readings, (struct cpu_reading){.time = row->time,
                                                           .quota = 50 * MILLISECOND,
                                                           .period = 100 * MILLISECOND,
                                                           .periods = 1000 + (int64_t)index});
    }
    return timeline;
}

static void add_spans(const struct specimen *specimen, struct profile *profile)
{
    uint32_t name = dictionary_add_text(&profile->dictionary, "GET /orders");
    ARRAY_PUSH(profile->spans.resources, (struct span_resource){.pid = PID});
    for (size_t index = 0; index < specimen->row_count; index++) {
        const struct specimen_row *row = &specimen->rows[index];
        ARRAY_PUSH(profile->spans.spans, (struct span){.trace_id = {specimen->number, index},
                                                       .id = 1,
                                                       .start = row->time,
                                                       .end = row->time + row->cpu,
                                                       .name = name,
                                                       .kind = SPAN_SERVER});
    }
}

bool specimen_write(struct store *store, const struct specimen *specimen,
                    struct write_result *result, struct error *error)
{
    struct profile *profile = profile_new();
    struct sample_table *table = make_table(specimen, &profile->dictionary);
    struct timeline timeline = make_timeline(specimen, table);
    add_spans(specimen, profile);
    bool is_recording = specimen->kind == SPECIMEN_RECORDING;
    struct upload upload = {
        .labels = specimen_labels(specimen->series),
        .digest = {specimen->number, 0},
        .interval = specimen->interval,
        .dictionary = &profile->dictionary,
        .samples = table,
        .timeline = is_recording ? &timeline : NULL,
        .spans = is_recording ? &profile->spans : NULL,
    };
    bool success = store_write(store, &upload, 1, result, error);
    labels_free(&upload.labels);
    timeline_free(&timeline);
    sample_table_free(table);
    profile_free(profile);
    return success;
}

void specimens_write(struct store *store, const specimen_list *specimens)
{
    ARRAY_EACH (specimen, *specimens) {
        struct write_result result;
        struct error error;
        ASSERT_WORKS(specimen_write(store, specimen, &result, &error), error);
    }
}

void specimen_write_requests(struct store *store, int64_t start, int64_t count, int64_t value)
{
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct sample_table *table = sample_table_new(&dictionary, SUM_NONE);
    struct sample_sink sink = sample_table_sink(table);
    struct sample_source source = {.types = &(struct value_type){"cpu", "count"}, .type_count = 1};
    struct error error;
    ASSERT_WORKS(sink.begin(table, &source, &error), error);
    struct frame frame = {.function = dictionary_add_text(&dictionary, "0")};
    uint32_t frames[] = {dictionary_add_frame(&dictionary, &frame), 0};
    frames[1] = frames[0];
    for (int64_t request = 0; request < count; request++) {
        struct label label = {dictionary_add_text(&dictionary, "request"), NO_ID, request};
        sink.add(table, &(struct labelled_sample){dictionary_add_stack(&dictionary, frames, 2),
                                                  &value, &label, 1, .count = 1});
    }
    ASSERT_WORKS(sink.end(table, &source, &error), error);
    struct upload upload = {specimen_labels(0), .interval = {start, start + SECOND},
                            .dictionary = &dictionary, .samples = table};
    struct write_result result;
    ASSERT_WORKS(store_write(store, &upload, 1, &result, &error), error);
    labels_free(&upload.labels);
    sample_table_free(table);
    dictionary_free(&dictionary);
}
