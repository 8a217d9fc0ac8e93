#include "formats/jfr/samples.h"

#include <inttypes.h>

#include "base/units.h"
#include "formats/jfr/file.h"
#include "formats/jfr/weights.h"
#include "profile/intervals.h"

#define JDK_BLIND_SPOT                                                                             \
    "The JDK's sampler doesn't measure CPU time: it looks at no more than 5 threads each period, " \
    "counts a thread that waits for a CPU as running, and misses native code, the garbage "        \
    "collector and the compilers. Record with async-profiler or 'corecast record' instead."
#define CPU_TIME_BLIND_SPOT                                                                        \
    "The JDK's CPU-time sampler watches Java threads only, so it misses the garbage collector "    \
    "and the compilers."

enum key {
    KEY_EVENT,
    KEY_THREAD,
    KEY_PID,
    KEY_TID,
    KEY_STATE,
    KEY_CLASS,
    KEY_SPAN_NAME,
    KEY_SPAN_NAME_ID,
    KEY_CONTEXT_ID,
    KEY_TRUNCATED,
    KEY_COUNT,
};

static const char *const KEYS[KEY_COUNT] = {
    LABEL_EVENT, LABEL_THREAD, LABEL_PID,      LABEL_TID,    "state",
    "class",     "span_name",  "span_name_id", "context_id", "truncated",
};

struct reader {
    struct sample_stream *stream;
    struct jfr_facts facts;
    struct jfr_names names;
    interval_list stretches; // one for each chunk

    uint32_t keys[KEY_COUNT];
    struct label labels[KEY_COUNT];
    size_t label_count;

    uint64_t samples;
    uint64_t truncated;
    uint64_t incomplete;
    uint64_t without_period;
    uint64_t late;
    bool has_sized_allocations;
    bool has_unsized_allocations;
};

static void label_text(struct reader *reader, enum key key, uint32_t text)
{
    if (text != 0) {
        reader->labels[reader->label_count++] = (struct label){reader->keys[key], text, 0};
    }
}

static void label_number(struct reader *reader, enum key key, int64_t number)
{
    if (number != 0) {
        reader->labels[reader->label_count++] = (struct label){reader->keys[key], NO_ID, number};
    }
}

// Grafana's fork gives numbers, which stand for text in a file that it uploads beside this one.
static void label_span(struct reader *reader, const struct jfr_record *event)
{
    int64_t root_span = jfr_number(event, ROLE_ROOT_SPAN_ID);
    label_text(reader, KEY_SPAN_NAME,
               root_span != 0 ? jfr_facts_endpoint(&reader->facts, root_span)
                              : jfr_string_of(&reader->names, event, ROLE_SPAN_NAME));
    label_number(reader, KEY_SPAN_NAME_ID, jfr_number(event, ROLE_SPAN_NAME));
    label_number(reader, KEY_CONTEXT_ID, jfr_number(event, ROLE_CONTEXT_ID));
}

static void label_event(struct reader *reader, const struct jfr_record *event)
{
    struct jfr_thread thread = jfr_thread_of(&reader->names, event);
    label_text(reader, KEY_THREAD, thread.name);
    label_number(reader, KEY_PID, reader->facts.pid);
    label_number(reader, KEY_TID, thread.tid);
    label_text(reader, KEY_STATE, jfr_string_of(&reader->names, event, ROLE_STATE));
    label_text(reader, KEY_CLASS, jfr_class_of(&reader->names, event));
    label_span(reader, event);
}

static void note_gaps(struct reader *reader, enum jfr_kind kind, const struct jfr_weight *weight,
                      struct jfr_stack stack)
{
    struct sample_source *source = &reader->stream->source;
    if (weight->is_estimate) {
        source->blind_spot = JDK_BLIND_SPOT;
    } else if (kind == JFR_CPU_TIME_SAMPLE && source->blind_spot == NULL) {
        source->blind_spot = CPU_TIME_BLIND_SPOT;
    }
    reader->samples++;
    reader->truncated += stack.is_truncated;
    reader->incomplete += stack.is_incomplete;
    reader->without_period += weight->lacks_period;
    reader->has_sized_allocations |= weight->values[COLUMN_ALLOC_OBJECTS] > 0;
    reader->has_unsized_allocations |= kind == JFR_ALLOCATION_SAMPLE;
}

// The JDK may take the rate of its clock from the processor's name, which can be well off.
static bool is_late(const struct jfr_header *header, int64_t time)
{
    uint64_t slack = header->duration / 20 + SECOND / 4;
    return header->duration > 0 && (uint64_t)time > header->start + header->duration + slack;
}

static void add_event(struct reader *reader, const struct jfr_record *event)
{
    struct jfr_chunk *chunk = reader->names.chunk;
    bool is_timed = jfr_has_number(event, ROLE_TIME);
    int64_t time = is_timed ? jfr_time(chunk, event) : 0;
    struct jfr_weight weight;
    if (!jfr_weigh(&reader->facts, &reader->names, event, time, &weight)) {
        return;
    }
    struct jfr_stack stack = jfr_stack_of(&reader->names, event);
    note_gaps(reader, event->type->kind, &weight, stack);
    reader->late += is_late(&chunk->header, time);
    reader->label_count = 0;
    label_text(reader, KEY_EVENT, weight.event);
    label_event(reader, event);
    label_number(reader, KEY_TRUNCATED, stack.is_truncated);
    struct labelled_sample sample = {
        .stack = stack.id,
        .values = weight.values,
        .labels = reader->labels,
        .label_count = reader->label_count,
        .count = weight.count,
        .duration = weight.duration,
        .on_cpu = weight.on_cpu,
        .timed = is_timed,
        .time = time,
        .span_id = (uint64_t)jfr_number(event, ROLE_SPAN_ID),
    };
    if (chunk->fault == NULL) {
        stream_add(reader->stream, &sample);
    }
}

static bool begin_source(struct reader *reader, const struct jfr_chunk *chunk, struct error *error)
{
    struct sample_stream *stream = reader->stream;
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        stream_add_type(stream, JFR_TYPES[column].name, JFR_TYPES[column].unit);
    }
    stream->source.default_type = jfr_default_column(chunk);
    stream->source.wall_clock = true;
    stream->source.has_start = true;
    stream->source.watched = reader->stretches.items[0];
    return stream_begin(stream, error);
}

static bool read_chunk(void *context, struct jfr_chunk *chunk, struct error *error)
{
    struct reader *reader = context;
    const struct jfr_facts *facts = &reader->facts;
    jfr_names_begin(&reader->names, chunk);
    jfr_facts_read(&reader->facts, &reader->names);
    reader->stream->source.cpus =
        facts->container_cpus > 0 ? facts->container_cpus : facts->host_cpus;
    reader->stream->source.millicores = jfr_facts_millicores(facts);
    int64_t start = (int64_t)chunk->header.start;
    ARRAY_PUSH(reader->stretches,
               (struct interval){start, start + (int64_t)chunk->header.duration});
    if (reader->stretches.count == 1 && !begin_source(reader, chunk, error)) {
        return false;
    }
    struct jfr_record event;
    for (size_t position = 0;
         jfr_next_event(chunk, &position, JFR_EXECUTION_SAMPLE, JFR_PARK, &event);) {
        add_event(reader, &event);
    }
    return true;
}

// Chunks may have gaps between them, or overlap where two profilers wrote to one file.
static void measure_length(struct reader *reader)
{
    struct sample_source *source = &reader->stream->source;
    ARRAY_EACH (stretch, reader->stretches) {
        source->watched.start = MINIMUM(source->watched.start, stretch->start);
        source->watched.end = MAXIMUM(source->watched.end, stretch->end);
    }
    intervals_merge(&reader->stretches, 0);
    source->length = intervals_length(&reader->stretches);
}

static void warn_of_share(const struct reader *reader, uint64_t count, const char *fault)
{
    if (count > 0) {
        notes_add(reader->stream->warnings, "%s: in %" PRIu64 " of its %" PRIu64 " events, %s",
                  reader->stream->source.name, count, reader->samples, fault);
    }
}

static void warn_of_gaps(const struct reader *reader)
{
    note_list *warnings = reader->stream->warnings;
    const char *name = reader->stream->source.name;
    warn_of_share(reader, reader->truncated,
                  "the JVM cut the stack short, so the outer callers' totals are too low. Record "
                  "with -XX:FlightRecorderOptions:stackdepth=1024.");
    warn_of_share(reader, reader->incomplete,
                  "the stack or a method is missing from the file, and shows as " UNKNOWN_FUNCTION
                  ".");
    warn_of_share(reader, reader->without_period,
                  "the sampling period is unknown, so 'cpu' and 'wall' leave them out. Record "
                  "with the event jdk.ActiveSetting on.");
    warn_of_share(reader, reader->late,
                  "the time is well after the recording's end. The JVM's clock may have run fast, "
                  "which stretches times and delays. Record with "
                  "-XX:+UnlockExperimentalVMOptions -XX:-UseFastUnorderedTimeStamps.");
    if (reader->has_sized_allocations && reader->has_unsized_allocations) {
        notes_add(warnings,
                  "%s: only a part of it gives objects' sizes, so 'alloc_objects' is too low. Use "
                  "'alloc_space'.",
                  name);
    }
    if (reader->facts.samples_lost > 0) {
        notes_add(warnings, "%s: the JVM lost %" PRIu64 " CPU-time samples, so 'cpu' is too low.",
                  name, reader->facts.samples_lost);
    }
    if (reader->facts.bytes_lost > 0) {
        notes_add(warnings, "%s: the JVM lost %" PRIu64 " bytes of events, so totals may be low.",
                  name, reader->facts.bytes_lost);
    }
}

bool jfr_stream_samples(struct sample_stream *stream, struct error *error)
{
    struct reader reader = {.stream = stream, .names.dictionary = stream->dictionary};
    for (size_t key = 0; key < KEY_COUNT; key++) {
        reader.keys[key] = dictionary_add_text(stream->dictionary, KEYS[key]);
    }
    bool success = jfr_read_file(stream->input, stream->warnings, read_chunk, &reader, error);
    if (success) {
        measure_length(&reader);
        warn_of_gaps(&reader);
    }
    ARRAY_FREE(reader.stretches);
    jfr_names_free(&reader.names);
    jfr_facts_free(&reader.facts);
    return success;
}
