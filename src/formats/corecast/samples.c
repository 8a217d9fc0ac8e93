#include "formats/corecast/samples.h"

#include "formats/corecast/assembly.h"
#include "formats/corecast/listing.h"
#include "formats/corecast/requests.h"
#include "formats/corecast/stream.h"
#include "formats/thread_labels.h"

// perf's name for the same clock, so that its files and ours add up.
#define EVENT "cpu-clock"

struct relay {
    struct sample_stream *stream;
    struct thread_labels labels;
    uint32_t event;
    bool is_open;             // a source has begun, and not ended
    bool is_listed;           // it is one of TABLE_SOURCE, and not a recording's timelines
    bool takes_timelines;     // more of them belong to it
    struct assembly assembly; // its instances, threads and stretches, and no more
    struct request_tally tally;
    const struct segment_sink *next; // also gets each segment; may be NULL
};

struct sample_stream relay_stream(struct input *input, struct dictionary *dictionary,
                                  note_list *warnings, const struct sample_sink *sink)
{
    return (struct sample_stream){
        .input = input,
        .dictionary = dictionary,
        .warnings = warnings,
        .source = {.name = input_name(input), .format = CORECAST_FORMAT_NAME},
        .sink = sink,
    };
}

struct relay *relay_new(struct sample_stream *stream)
{
    struct relay *relay = NEW(struct relay, 1);
    relay->stream = stream;
    relay->event = dictionary_add_text(stream->dictionary, EVENT);
    thread_labels_init(&relay->labels, stream->dictionary);
    return relay;
}

void relay_free(struct relay *relay)
{
    assembly_free(&relay->assembly);
    request_tally_free(&relay->tally);
    free(relay);
}

// Without its samples and events, a timeline takes next to no memory.
static void note_outline(struct relay *relay, const struct segment *segment)
{
    struct segment outline = {0};
    for (enum table_id id = TABLE_INSTANCE; id <= TABLE_THREADS; id++) {
        outline.tables[id] = segment->tables[id];
    }
    assembly_add(&relay->assembly, &outline, NULL);
}

// Completes the facts of a source that is made of timelines, once there are no more of them.
static void describe_timelines(struct relay *relay)
{
    if (!relay->takes_timelines) {
        return;
    }
    relay->takes_timelines = false;
    struct sample_source *source = &relay->stream->source;
    struct assembly *assembly = &relay->assembly;
    assembly_finish(assembly);
    ARRAY_EACH (timeline, assembly->timelines) {
        source->host = source->host == timeline->host ? source->host : 0;
        source->cpus = MAXIMUM(source->cpus, timeline->cpus);
        ARRAY_EACH (stretch, timeline->recorded) {
            source->watched.start = MINIMUM(source->watched.start, stretch->start);
            source->watched.end = MAXIMUM(source->watched.end, stretch->end);
            source->length += MINIMUM(stretch->end - stretch->start, INT64_MAX - source->length);
        }
    }
    source->requests =
        request_tally_count(&relay->tally, assembly->timelines.items, assembly->timelines.count);
    request_tally_free(&relay->tally);
    assembly_forget_timelines(assembly);
}

bool relay_close(struct relay *relay, struct error *error)
{
    struct sample_stream *stream = relay->stream;
    if (!relay->is_open) {
        return true;
    }
    describe_timelines(relay);
    bool success = stream_end(stream, error);
    stream->source =
        (struct sample_source){.name = stream->source.name, .format = stream->source.format};
    stream->types.count = 0;
    stream->has_times = false;
    relay->is_open = false;
    return success;
}

static void add_recorded_types(struct sample_stream *stream)
{
    stream_add_type(stream, "samples", "count");
    stream_add_type(stream, "cpu", "nanoseconds");
}

// INT64_MAX if the segment has no stretch and no sample.
static int64_t find_start(const struct segment *segment)
{
    const struct interval *stretches = segment->tables[TABLE_STRETCHES].items;
    const struct sample *samples = segment->tables[TABLE_SAMPLES].items;
    int64_t start = segment->tables[TABLE_SAMPLES].count > 0 ? samples[0].time : INT64_MAX;
    for (size_t row = 0; row < segment->tables[TABLE_STRETCHES].count; row++) {
        start = MINIMUM(start, stretches[row].start);
    }
    return start;
}

static bool open_recorded(struct relay *relay, const struct instance_row *instance, int64_t start,
                          struct error *error)
{
    struct sample_source *source = &relay->stream->source;
    add_recorded_types(relay->stream);
    source->wall_clock = instance->wall_clock;
    source->has_start = true;
    source->watched = (struct interval){start, start};
    source->host = instance->host;
    relay->is_open = true;
    relay->is_listed = false;
    relay->takes_timelines = true;
    source->is_recording = true;
    return stream_begin(relay->stream, error);
}

static void relay_recorded(struct relay *relay, const struct segment *segment)
{
    const struct thread_row *threads = segment->tables[TABLE_THREADS].items;
    const struct sample *samples = segment->tables[TABLE_SAMPLES].items;
    for (size_t row = 0; row < segment->tables[TABLE_SAMPLES].count; row++) {
        const struct sample *sample = &samples[row];
        const int64_t values[] = {1, sample->period};
        struct labelled_sample labelled = {.stack = sample->stack,
                                           .values = values,
                                           .count = 1,
                                           .duration = sample->period,
                                           .on_cpu = true,
                                           .timed = true,
                                           .time = sample->time,
                                           .span_id = sample->span_id};
        thread_labels_apply(&relay->labels, relay->event, &threads[sample->thread].thread,
                            &labelled);
        stream_add(relay->stream, &labelled);
    }
}

// A recording's timelines are one source, unless they are on unlike clocks.
static bool add_timeline(struct relay *relay, const struct segment *segment, struct error *error)
{
    const struct instance_row *instance = segment->tables[TABLE_INSTANCE].items;
    int64_t start = find_start(segment);
    if (instance == NULL || instance->is_listed || start == INT64_MAX) {
        return true;
    }
    bool goes_on =
        relay->takes_timelines && instance->wall_clock == relay->stream->source.wall_clock;
    if (!goes_on && !(relay_close(relay, error) && open_recorded(relay, instance, start, error))) {
        return false;
    }
    note_outline(relay, segment);
    relay_recorded(relay, segment);
    return true;
}

bool relay_add_listed(struct relay *relay, const struct segment *segment, struct error *error)
{
    const struct source_row *source = segment->tables[TABLE_SOURCE].items;
    if (!(relay->is_open && relay->is_listed && source->continues &&
          listing_has_types(segment, relay->stream))) {
        if (!relay_close(relay, error)) {
            return false;
        }
        relay->is_open = true;
        relay->is_listed = true;
        if (!listing_begin(segment, relay->stream, error)) {
            return false;
        }
    }
    listing_stream(segment, relay->stream);
    return true;
}

static bool add_segment(void *context, struct segment *segment, bool starts, struct error *error)
{
    struct relay *relay = context;
    const struct rows *tables = segment->tables;
    if (starts) {
        describe_timelines(relay);
    }
    if (!add_timeline(relay, segment, error)) {
        return false;
    }
    request_tally_add(&relay->tally, tables[TABLE_SPANS].items, tables[TABLE_SPANS].count,
                      tables[TABLE_RESOURCES].items);
    return (tables[TABLE_SOURCE].count == 0 || relay_add_listed(relay, segment, error)) &&
           (relay->next == NULL || relay->next->add(relay->next->context, segment, starts, error));
}

bool corecast_stream_samples(struct sample_stream *stream, const struct segment_sink *next,
                             struct error *error)
{
    struct relay *relay = relay_new(stream);
    relay->next = next;
    struct segment_sink segments = {add_segment, relay};
    bool success =
        corecast_stream(stream->input, stream->dictionary, &segments, stream->warnings, error);
    // The last source is left for the caller to end, and there must be one.
    describe_timelines(relay);
    if (success && !relay->is_open) {
        add_recorded_types(stream);
        success = stream_begin(stream, error);
    }
    relay_free(relay);
    return success;
}
