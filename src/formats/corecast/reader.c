#include "formats/corecast/reader.h"

#include "formats/corecast/assembly.h"
#include "formats/corecast/samples.h"
#include "formats/corecast/stream.h"
#include "formats/sampled.h"

struct reader {
    struct profile *profile;
    const char *name;
    struct assembly assembly;
    size_t timelines_added;
    struct relay *relay; // takes the sources that have no timeline; NULL if only spans are wanted
};

bool corecast_detect(struct text head)
{
    size_t size = MINIMUM(head.size, strlen(ENVELOPE_MAGIC));
    return size > 0 && memcmp(head.start, ENVELOPE_MAGIC, size) == 0;
}

// Analyses count on the stretches reaching from the first record to the last.
static void cover_records(struct timeline *timeline)
{
    struct interval seen = {INT64_MAX, INT64_MIN};
    if (timeline->samples.count > 0) {
        seen =
            (struct interval){timeline->samples.items[0].time, ARRAY_LAST(timeline->samples).time};
    }
    if (timeline->events.count > 0) {
        seen.start = MINIMUM(seen.start, timeline->events.items[0].time);
        seen.end = MAXIMUM(seen.end, ARRAY_LAST(timeline->events).time);
    }
    if (seen.start > seen.end) {
        return;
    }
    if (timeline->recorded.count == 0) {
        ARRAY_PUSH(timeline->recorded, seen);
    }
    timeline->recorded.items[0].start = MINIMUM(timeline->recorded.items[0].start, seen.start);
    ARRAY_LAST(timeline->recorded).end = MAXIMUM(ARRAY_LAST(timeline->recorded).end, seen.end);
}

static bool end_recording(struct reader *reader, struct error *error)
{
    struct profile *profile = reader->profile;
    assembly_finish(&reader->assembly);
    reader->timelines_added += reader->assembly.timelines.count;
    bool success =
        reader->timelines_added <= CORECAST_TIMELINE_LIMIT ||
        error_set(error, "Keep fewer recordings in one file.", "%s: it has more than %d timelines",
                  reader->name, CORECAST_TIMELINE_LIMIT);
    ARRAY_EACH (timeline, reader->assembly.timelines) {
        cover_records(timeline);
        if (success && timeline->recorded.count > 0) {
            timeline->source = dictionary_add_text(&profile->dictionary, reader->name);
            success = profile_add_timeline(profile, timeline, error);
        }
    }
    assembly_forget_timelines(&reader->assembly);
    return success;
}

static bool add_segment(void *context, struct segment *segment, bool starts, struct error *error)
{
    struct reader *reader = context;
    if (starts && !end_recording(reader, error)) {
        return false;
    }
    if (reader->relay == NULL) {
        segment->tables[TABLE_INSTANCE].count = 0;
    }
    assembly_add(&reader->assembly, segment, &reader->profile->spans);
    const struct source_row *source = segment->tables[TABLE_SOURCE].items;
    return reader->relay == NULL || source == NULL || source->has_timeline ||
           relay_add_listed(reader->relay, segment, error);
}

static bool read_file(struct profile *profile, struct input *input, struct relay *relay,
                      struct sample_stream *beside, struct error *error)
{
    struct reader reader = {.profile = profile, .name = input_name(input), .relay = relay};
    struct segment_sink sink = {add_segment, &reader};
    bool success = (beside != NULL ? corecast_stream_samples(beside, &sink, error)
                                   : corecast_stream(input, &profile->dictionary, &sink,
                                                     &profile->warnings, error)) &&
                   end_recording(&reader, error);
    assembly_free(&reader.assembly);
    return success;
}

bool corecast_read(struct profile *profile, struct input *input, struct sample_stream *beside,
                   struct error *error)
{
    struct sampled *sampled = sampled_new(profile);
    struct sample_sink sink = sampled_sink(sampled);
    struct sample_stream stream =
        relay_stream(input, &profile->dictionary, &profile->warnings, &sink);
    struct relay *relay = relay_new(&stream);
    bool success = read_file(profile, input, relay, beside, error) && relay_close(relay, error);
    relay_free(relay);
    stream_free(&stream);
    sampled_free(sampled);
    return success;
}

bool corecast_read_spans(struct profile *profile, struct input *input, struct error *error)
{
    size_t known = profile->spans.spans.count;
    return read_file(profile, input, NULL, NULL, error) &&
           (profile->spans.spans.count > known ||
            error_set(error,
                      "Record with `corecast record --otlp ADDRESS`, or give a file of spans.",
                      "%s: it is a recording without spans", input_name(input)));
}
