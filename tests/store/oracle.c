#include "oracle.h"

struct collector {
    struct sums *sums;
    struct dictionary dictionary;
};

static bool collect_begin(void *context, const struct sample_source *source, struct error *error)
{
    (void)context;
    return strcmp(source->types[0].name, "cpu") == 0 || error_set(error, "", "another type came");
}

static void collect_sample(void *context, const struct labelled_sample *sample)
{
    struct collector *collector = context;
    const struct dictionary *dictionary = &collector->dictionary;
    int route = 0;
    for (size_t index = 0; index < sample->label_count; index++) {
        if (strcmp(dictionary_string(dictionary, sample->labels[index].key), "route") == 0) {
            route = atoi(dictionary_string(dictionary, sample->labels[index].text));
        }
    }
    collector->sums->cpu[specimen_stack(dictionary, sample->stack)][route] += sample->values[0];
    collector->sums->total += sample->duration;
    collector->sums->count += (int64_t)sample->count;
    collector->sums->times += (uint64_t)sample->time;
}

static bool collect_end(void *context, const struct sample_source *source, struct error *error)
{
    struct collector *collector = context;
    collector->sums->length += source->length;
    collector->sums->sources++;
    return collect_begin(context, source, error);
}

static bool keeps_routes(const struct sample_request *request)
{
    return request->keeps_times || request->keeps_labels || request->kept_labels.count > 0;
}

bool sums_read(struct store *store, int series, struct interval range,
               const struct sample_request *request, note_list *warnings, struct sums *sums,
               struct error *error)
{
    *sums = (struct sums){0};
    struct collector collector = {.sums = sums};
    dictionary_init(&collector.dictionary);
    struct sample_sink sink = {collect_begin, collect_sample, collect_end, &collector};
    struct store_read read = specimen_read(series, range, warnings);
    bool success = store_stream_samples(store, &read, request, &collector.dictionary, &sink, error);
    // A store may give more than it was asked for.
    sums->times = request->keeps_times ? sums->times : 0;
    for (int stack = 0; !keeps_routes(request) && stack < SPECIMEN_STACKS; stack++) {
        for (int route = 1; route < SPECIMEN_ROUTES; route++) {
            sums->cpu[stack][0] += sums->cpu[stack][route];
            sums->cpu[stack][route] = 0;
        }
    }
    ARRAY_FREE(read.series);
    dictionary_free(&collector.dictionary);
    return success;
}

static bool is_within(struct interval range, int64_t time)
{
    return time >= range.start && time < range.end;
}

static int64_t overlap_of(struct interval one, struct interval other)
{
    int64_t start = MAXIMUM(one.start, other.start);
    int64_t end = MINIMUM(one.end, other.end);
    return end > start ? end - start : 0;
}

static int64_t total_of(const struct specimen *specimen)
{
    int64_t total = 0;
    for (size_t index = 0; index < specimen->row_count; index++) {
        total += specimen->rows[index].cpu;
    }
    return total;
}

struct sums sums_expect(const specimen_list *stored, int series, struct interval range,
                        const struct sample_request *request)
{
    struct sums sums = {0};
    ARRAY_EACH (specimen, *stored) {
        struct interval own = specimen->interval;
        double rate = (double)total_of(specimen) * SECOND / (double)(own.end - own.start);
        if ((series >= 0 && specimen->series != series) || rate < request->least_rate) {
            continue;
        }
        bool is_timed = specimen->kind != SPECIMEN_SUMMED;
        sums.length +=
            is_timed ? overlap_of(own, range) : is_within(range, own.start) * (own.end - own.start);
        for (size_t index = 0; index < specimen->row_count; index++) {
            const struct specimen_row *row = &specimen->rows[index];
            if (is_within(range, is_timed ? row->time : own.start)) {
                sums.cpu[row->stack][keeps_routes(request) ? row->route : 0] += row->cpu;
                sums.total += row->cpu;
                sums.count++;
                sums.times += is_timed && request->keeps_times ? (uint64_t)row->time : 0;
            }
        }
    }
    return sums;
}

static void assert_no_warnings(const note_list *warnings)
{
    if (warnings->count > 0) {
        fail_msg("%s", warnings->items[0]);
    }
}

void oracle_check_samples(struct store *store, const specimen_list *stored, int series,
                          struct interval range, const struct sample_request *request)
{
    struct sums expected = sums_expect(stored, series, range, request);
    struct sums sums;
    note_list warnings = {0};
    struct error error;
    ASSERT_WORKS(sums_read(store, series, range, request, &warnings, &sums, &error), error);
    assert_no_warnings(&warnings);
    assert_int_equal(sums.count, expected.count);
    assert_int_equal(sums.length, expected.length);
    assert_memory_equal(&sums, &expected, offsetof(struct sums, sources));
}

// Takes the specimen out of the total that must have it.
static void subtract_specimen(total_list *totals, const struct specimen *specimen, uint64_t series,
                              int64_t step)
{
    int64_t start = specimen->interval.start - (step > 0 ? specimen->interval.start % step : 0);
    ARRAY_EACH (total, *totals) {
        if (total->series == series && total->start == start &&
            (step > 0 || total->value == total_of(specimen))) {
            total->profiles--;
            total->value -= total_of(specimen);
            total->length -= specimen->interval.end - specimen->interval.start;
            return;
        }
    }
    fail_msg("a profile is in no total");
}

void oracle_check_totals(struct store *store, const specimen_list *stored, struct interval range,
                         int64_t step)
{
    note_list warnings = {0};
    struct store_read read = specimen_read(-1, range, &warnings);
    total_list totals;
    struct error error;
    ASSERT_WORKS(store_list_totals(store, &read, "cpu", step, &totals, &error), error);
    assert_no_warnings(&warnings);
    ARRAY_EACH (total, totals) {
        assert_true(total->profiles > 0 &&
                    (total == totals.items || total[-1].start <= total->start));
    }
    ARRAY_EACH (specimen, *stored) {
        if (is_within(range, specimen->interval.start)) {
            subtract_specimen(&totals, specimen, read.series.items[specimen->series], step);
        }
    }
    ARRAY_EACH (total, totals) {
        assert_true(total->profiles == 0 && total->value == 0 && total->length == 0);
    }
    ARRAY_FREE(totals);
    ARRAY_FREE(read.series);
}

// How far the specimen reaches, with its spans.
static struct interval extent_of(const struct specimen *specimen)
{
    struct interval extent = specimen->interval;
    for (size_t row = 0; specimen->kind == SPECIMEN_RECORDING && row < specimen->row_count; row++) {
        extent.end = MAXIMUM(extent.end, specimen->rows[row].time + specimen->rows[row].cpu + 1);
    }
    return extent;
}

void oracle_check_series(struct store *store, const specimen_list *stored, struct interval range)
{
    series_list list;
    struct error error;
    ASSERT_WORKS(
        store_list_series(store, &(struct store_read){.range = range}, NULL, &list, &error), error);
    size_t listed = 0;
    for (int series = 0; series < SPECIMEN_SERIES; series++) {
        struct interval extent = {INT64_MAX, INT64_MIN};
        bool has_any = false;
        ARRAY_EACH (specimen, *stored) {
            if (specimen->series == series) {
                extent.start = MINIMUM(extent.start, specimen->interval.start);
                extent.end = MAXIMUM(extent.end, extent_of(specimen).end);
                has_any |= overlap_of(extent_of(specimen), range) > 0;
            }
        }
        listed += has_any;
        ARRAY_EACH (found, list) {
            if (found->id == specimen_series_id(series)) {
                assert_true(has_any && labels_hash(&found->labels) == found->id);
                assert_memory_equal(&found->extent, &extent, sizeof extent);
                assert_string_equal(found->types.items[0].name, "cpu");
                // pid and tid, and the routes.
                assert_int_equal(found->sample_labels.count, 2 + SPECIMEN_ROUTES - 1);
            }
        }
    }
    assert_int_equal(list.count, listed);
    series_list_free(&list);
}

// Sums that change with anything that is lost, doubled or moved.
struct outline {
    uint64_t stretches;
    uint64_t schedules;
    uint64_t watched;
    uint64_t samples;
    uint64_t events;
    uint64_t spans;
};

static uint64_t print_sample(int64_t time, int64_t cpu, int stack, int tid)
{
    return (uint64_t)time * (uint64_t)(cpu + stack) * (uint64_t)tid;
}

static void outline_add(struct outline *outline, const struct specimen *specimen,
                        struct interval range)
{
    bool is_recording = specimen->kind == SPECIMEN_RECORDING;
    bool overlaps = overlap_of(specimen->interval, range) > 0;
    bool has_samples = false;
    for (size_t index = 0; index < specimen->row_count; index++) {
        const struct specimen_row *row = &specimen->rows[index];
        int tid = 100 + row->thread + (is_recording ? (int)(specimen->number % 2) : 0);
        if (is_within(range, row->time)) {
            has_samples = true;
            outline->samples += print_sample(row->time, row->cpu, row->stack, tid);
            outline->events += is_recording ? (uint64_t)row->time * (uint64_t)tid : 0;
        }
        if (is_recording && overlap_of((struct interval){row->time, row->time + row->cpu}, range)) {
            outline->spans += (uint64_t)row->time * (specimen->number + index);
        }
    }
    outline->watched += is_recording || has_samples ? overlap_of(specimen->interval, range) : 0;
    outline->stretches += overlaps ? total_of(specimen) + specimen->interval.start : 0;
    outline->schedules += overlaps && is_recording ? specimen->row_count - 1 : 0;
}

static struct outline outline_of(const struct profile *profile, const stretch_list *stretches)
{
    struct outline outline = {0};
    ARRAY_EACH (stretch, *stretches) {
        outline.stretches += (uint64_t)(stretch->cpu + stretch->interval.start);
        outline.schedules += stretch->has_scheduler ? stretch->periods : 0;
    }
    ARRAY_EACH (timeline, profile->timelines) {
        const struct thread *threads = timeline->threads.items;
        ARRAY_EACH (recorded, timeline->recorded) {
            outline.watched += recorded->end - recorded->start;
        }
        ARRAY_EACH (sample, timeline->samples) {
            assert_true(sample == timeline->samples.items || sample[-1].time <= sample->time);
            outline.samples += print_sample(sample->time, sample->period,
                                            specimen_stack(&profile->dictionary, sample->stack),
                                            threads[sample->thread].tid);
        }
        ARRAY_EACH (event, timeline->events) {
            outline.events += (uint64_t)event->time * (uint64_t)threads[event->thread].tid;
        }
    }
    ARRAY_EACH (span, profile->spans.spans) {
        assert_string_equal(dictionary_string(&profile->dictionary, span->name), "GET /orders");
        outline.spans += (uint64_t)span->start * (span->trace_id[0] + span->trace_id[1]);
    }
    return outline;
}

void oracle_check_timelines(struct store *store, const specimen_list *stored, int series,
                            struct interval range)
{
    struct outline expected = {0};
    ARRAY_EACH (specimen, *stored) {
        if (specimen->series == series && specimen->kind != SPECIMEN_SUMMED) {
            outline_add(&expected, specimen, range);
        }
    }
    struct profile *profile = profile_new();
    struct store_read read = specimen_read(series, range, &profile->warnings);
    stretch_list stretches;
    struct error error;
    ASSERT_WORKS(store_list_stretches(store, &read, &stretches, &error), error);
    ASSERT_WORKS(store_read_timelines(store, &read, profile, &error), error);
    ASSERT_WORKS(store_read_spans(store, &read, profile, &error), error);
    assert_no_warnings(&profile->warnings);
    assert_in_range(profile->timelines.count, 0, 1);
    struct outline outline = outline_of(profile, &stretches);
    assert_memory_equal(&outline, &expected, sizeof outline);
    ARRAY_FREE(stretches);
    ARRAY_FREE(read.series);
    profile_free(profile);
}

static void expect_warning(note_list *warnings, const char *words)
{
    bool is_found = false;
    ARRAY_EACH (warning, *warnings) {
        is_found |= words != NULL && strstr(*warning, words) != NULL;
    }
    if (words != NULL ? !is_found : warnings->count > 0) {
        fail_msg("expected the warning '%s', and got '%s'", words != NULL ? words : "",
                 warnings->count > 0 ? warnings->items[0] : "");
    }
    notes_free(warnings);
}

struct sums oracle_read(struct store *store, struct interval range,
                        const struct sample_request *request, const char *warning)
{
    struct sums sums;
    note_list warnings = {0};
    struct error error;
    ASSERT_WORKS(sums_read(store, -1, range, request, &warnings, &sums, &error), error);
    expect_warning(&warnings, warning);
    return sums;
}

void oracle_expect_no_timelines(struct store *store, const char *of_timelines, const char *of_spans)
{
    note_list warnings = {0};
    struct store_read read = specimen_read(-1, ALL_TIME, &warnings);
    struct profile *profile = profile_new();
    stretch_list stretches;
    struct error error;
    ASSERT_WORKS(store_list_stretches(store, &read, &stretches, &error), error);
    expect_warning(&warnings, of_timelines);
    ASSERT_WORKS(store_read_timelines(store, &read, profile, &error), error);
    expect_warning(&warnings, of_timelines);
    ASSERT_WORKS(store_read_spans(store, &read, profile, &error), error);
    expect_warning(&warnings, of_spans);
    assert_int_equal(profile->timelines.count + profile->spans.spans.count, 0);
    ARRAY_FREE(stretches);
    ARRAY_FREE(read.series);
    profile_free(profile);
}
