#include "formats/perf/samples.h"

#include "formats/perf/event.h"
#include "formats/perf/recording.h"

// What holds for all of an event's samples.
struct weight {
    uint32_t event;
    enum perf_rank rank;
    uint64_t period;  // for samples that don't give theirs
    int64_t duration; // the same
};

struct relay {
    struct sample_stream *stream;
    struct thread_labels labels;
    struct error *error;
    const struct perf_header *header;
    bool has_begun; // the stream, which waits for a first time to judge the clock by
    bool is_refused;
    uint64_t lost;

    struct intern_table events; // gives the index in `weights`
    ARRAY(struct weight) weights;
    uint32_t last_weight;
};

static bool begin_recording(void *context, const struct perf_header *header, struct error *error)
{
    struct relay *relay = context;
    relay->header = header;
    relay->weights.count = 0;
    relay->last_weight = NO_ID;
    intern_free(&relay->events);
    // The last recording's source is ended by whoever gave the stream.
    bool success = !relay->has_begun || stream_restart(relay->stream, error);
    relay->has_begun = false;
    return success;
}

static void begin_stream(struct relay *relay, int64_t first_time)
{
    struct sample_source *source = &relay->stream->source;
    source->wall_clock = perf_header_is_wall_clock(relay->header, first_time);
    source->host = relay->header->host;
    source->cpus = relay->header->cpus;
    relay->has_begun = true;
    relay->is_refused = !stream_begin(relay->stream, relay->error);
}

static const struct weight *find_weight(struct relay *relay, uint32_t event)
{
    if (relay->last_weight >= relay->weights.count ||
        relay->weights.items[relay->last_weight].event != event) {
        relay->last_weight = intern_add(&relay->events, &event, sizeof event);
    }
    if (relay->last_weight >= relay->weights.count) {
        struct text name = text_of(dictionary_string(relay->stream->dictionary, event));
        // Text without the `event` column is of the header's only event.
        uint32_t stated = event;
        if (event == 0 && relay->header->settings.count == 1) {
            stated = relay->header->settings.items[0].event;
            name = text_of(dictionary_string(relay->stream->dictionary, stated));
        }
        struct perf_event_setting setting = perf_event_find(relay->header, stated, name);
        enum perf_rank rank = perf_event_rank(name);
        int64_t duration = rank != PERF_RANK_OTHER ? perf_event_stated_time(setting, rank) : 0;
        ARRAY_PUSH(relay->weights, (struct weight){event, rank, setting.period, duration});
    }
    return &relay->weights.items[relay->last_weight];
}

static void add_sample(void *context, const struct perf_sample *sample)
{
    struct relay *relay = context;
    if (!relay->has_begun) {
        begin_stream(relay, sample->time);
    }
    if (relay->is_refused) {
        return;
    }
    const struct weight *weight = find_weight(relay, sample->event);
    uint64_t period = sample->period > 0 ? sample->period : weight->period;
    bool is_time =
        weight->rank >= PERF_RANK_TASK_CLOCK && period > 0 && period <= PERF_PERIOD_LIMIT;
    const int64_t values[] = {1, (int64_t)MINIMUM(period, INT64_MAX)};
    struct labelled_sample labelled = {
        .stack = sample->stack,
        .values = values,
        .count = 1,
        .duration = is_time ? (int64_t)period : weight->duration,
        .on_cpu = weight->rank != PERF_RANK_OTHER,
        .timed = sample->time != PERF_NO_TIME,
        .time = sample->time != PERF_NO_TIME ? sample->time + relay->header->clock_offset : 0,
    };
    struct thread thread = {
        .pid = sample->task.pid, .tid = sample->task.tid, .name = sample->task.name};
    thread_labels_apply(&relay->labels, sample->event, &thread, &labelled);
    stream_add(relay->stream, &labelled);
}

static void add_loss(void *context, int64_t time, uint64_t count)
{
    (void)time;
    struct relay *relay = context;
    relay->lost += MINIMUM(count, UINT64_MAX - relay->lost);
}

static bool end_recording(void *context, struct error *error)
{
    (void)error; // it is the relay's own, which the refusal has filled
    struct relay *relay = context;
    if (!relay->has_begun) {
        begin_stream(relay, 0);
    }
    return !relay->is_refused;
}

bool perf_stream_samples(perf_reader *read, struct sample_stream *stream, struct error *error)
{
    struct relay relay = {.stream = stream, .error = error};
    thread_labels_init(&relay.labels, stream->dictionary);
    stream_add_type(stream, "samples", "count");
    // A period is in its event's own unit, which the recording doesn't state.
    stream_add_type(stream, "period", "count");
    struct perf_source source = {stream->input, stream->dictionary, stream->warnings,
                                 stream->namer};
    struct perf_sink sink = {
        .begin = begin_recording,
        .add_sample = add_sample,
        .add_loss = add_loss,
        .end = end_recording,
        .context = &relay,
        .wants_traced = true,
    };
    bool success = read(&source, &sink, error);
    perf_warn_of_lost(stream->warnings, stream->source.name, relay.lost);
    ARRAY_FREE(relay.weights);
    intern_free(&relay.events);
    return success;
}
