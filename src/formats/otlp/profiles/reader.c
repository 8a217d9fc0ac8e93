#include "formats/otlp/profiles/reader.h"

#include "formats/otlp/profiles/columns.h"
#include "formats/otlp/profiles/schema.h"
#include "profile/intervals.h"

struct profiles_reader {
    struct sample_stream *stream;
    struct columns columns;
    struct labeller labeller;
    uint32_t host_key;
    bool has_several_hosts;
    bool has_begun;
    size_t types_told; // to the sink
    // What profiles cover. They start at 0 where only the length is known.
    interval_list stretches;

    // The request at hand.
    const struct origin *origin;
    const struct sample_layout *layout;
    struct glossary glossary;
    const char *resource; // where the one starts that these labels are of
    label_list resource_labels;

    // The sample at hand.
    struct otlp_sample decoded;
    label_list labels;
    int64_t values[VALUE_TYPE_LIMIT]; // all 0 between profiles
};

struct profiles_reader *profiles_reader_new(struct sample_stream *stream)
{
    struct profiles_reader *reader = NEW(struct profiles_reader, 1);
    reader->stream = stream;
    reader->columns.stream = stream;
    reader->host_key = dictionary_add_text(stream->dictionary, "host.name");
    labeller_init(&reader->labeller, stream->dictionary);
    return reader;
}

void profiles_reader_free(struct profiles_reader *reader)
{
    columns_free(&reader->columns);
    labeller_free(&reader->labeller);
    otlp_sample_free(&reader->decoded);
    ARRAY_FREE(reader->stretches);
    ARRAY_FREE(reader->resource_labels);
    ARRAY_FREE(reader->labels);
    free(reader);
}

// A source has a host only if all its resources name the same.
static void host_note(struct profiles_reader *reader, const struct label *label)
{
    uint32_t *host = &reader->stream->source.host;
    if (label->key == reader->host_key && label->text != NO_ID) {
        reader->has_several_hosts |= *host != 0 && *host != label->text;
        *host = reader->has_several_hosts ? 0 : label->text;
    }
}

static bool read_resource_attributes(struct profiles_reader *reader, struct text resource)
{
    struct cursor message = {.rest = resource};
    for (struct text bytes;
         protobuf_find_field(&message, OTLP_BYTES(OTLP_RESOURCE_ATTRIBUTE), &bytes);) {
        struct label label;
        if (!glossary_read_attribute(&reader->glossary, bytes, true, &label)) {
            return false;
        }
        if (reader->resource_labels.count == SAMPLE_LABEL_LIMIT) {
            return origin_refuse(reader->origin, bytes, LIMIT_REMEDY,
                                 "a resource has more than the limit of %d attributes",
                                 SAMPLE_LABEL_LIMIT);
        }
        if (label.key != 0) {
            ARRAY_PUSH(reader->resource_labels, label);
            host_note(reader, &label);
        }
    }
    return !message.failed || origin_refuse_malformed(reader->origin, resource, "a resource");
}

static bool read_resource(struct profiles_reader *reader, struct text resource_profiles)
{
    if (reader->resource == resource_profiles.start) {
        return true;
    }
    reader->resource = resource_profiles.start;
    reader->resource_labels.count = 0;
    struct cursor message = {.rest = resource_profiles};
    for (struct text resource;
         protobuf_find_field(&message, OTLP_BYTES(OTLP_RESOURCE_PROFILES_RESOURCE), &resource);) {
        if (!read_resource_attributes(reader, resource)) {
            return false;
        }
    }
    return true;
}

// A sample's own attribute takes the place of its resource's with the same key.
static void labels_gather(struct profiles_reader *reader)
{
    reader->labels.count = 0;
    ARRAY_APPEND(reader->labels, reader->resource_labels.items, reader->resource_labels.count);
    const label_list *attributes = &reader->glossary.attributes;
    ARRAY_EACH (index, reader->decoded.attributes) {
        if (*index >= attributes->count || attributes->items[*index].key == 0) {
            continue;
        }
        struct label label = attributes->items[*index];
        size_t place = 0;
        while (place < reader->resource_labels.count &&
               reader->labels.items[place].key != label.key) {
            place++;
        }
        if (place < reader->resource_labels.count) {
            reader->labels.items[place] = label;
        } else {
            ARRAY_PUSH(reader->labels, label);
        }
    }
}

static bool sink_tell(struct profiles_reader *reader, int64_t first_time, struct error *error)
{
    struct sample_source *source = &reader->stream->source;
    if (reader->has_begun && reader->types_told == source->type_count) {
        return true;
    }
    if (!reader->has_begun) {
        source->wall_clock =
            time_is_wall_clock(source->has_start ? source->watched.start : first_time);
    }
    reader->has_begun = true;
    reader->types_told = source->type_count;
    return stream_begin(reader->stream, error);
}

// The specification forbids one value beside several timestamps, but profilers have written a count
// so: as 1 for each, or as their total. Either way each timestamp is worth 1.
static bool values_match_times(struct profiles_reader *reader,
                               const struct outlined_profile *profile, struct text bytes)
{
    struct otlp_sample *decoded = &reader->decoded;
    if (decoded->values.count != 1 || decoded->times.count <= 1) {
        return true;
    }
    uint64_t value = decoded->values.items[0];
    decoded->values.count = 0;
    return (profile->measure.count_column != NO_COLUMN &&
            (value == 1 || value == decoded->times.count)) ||
           origin_refuse(reader->origin, bytes, "Export it with one value for each timestamp.",
                         "a sample has one value and %zu timestamps", decoded->times.count);
}

static bool add_observation(struct profiles_reader *reader, const struct outlined_profile *profile,
                            struct text bytes, int64_t value, struct labelled_sample *sample)
{
    int64_t nanoseconds = 0;
    if (sample->time < 0 || !measure_apply(&profile->measure, &value, sample, &nanoseconds) ||
        __builtin_mul_overflow(value, profile->factor, &reader->values[profile->column])) {
        return origin_refuse(reader->origin, bytes, LIMIT_REMEDY,
                             "a sample's time or value is more than 63 bits can hold");
    }
    if (profile->derived_column != NO_COLUMN) {
        reader->values[profile->derived_column] = nanoseconds;
    }
    if (!sink_tell(reader, sample->time, reader->origin->error)) {
        return false;
    }
    stream_add(reader->stream, sample);
    return true;
}

static bool read_sample(struct profiles_reader *reader, const struct outlined_profile *profile,
                        struct text bytes)
{
    const struct otlp_sample *decoded = &reader->decoded;
    const char *fault =
        otlp_sample_decode(&reader->decoded, bytes, reader->layout, &reader->glossary);
    if (fault != NULL) {
        return origin_refuse(reader->origin, bytes, DAMAGE_REMEDY, "a sample %s", fault);
    }
    struct labelled_sample sample = {
        .stack = reader->glossary.stacks.items[decoded->stack],
        .values = reader->values,
    };
    labels_gather(reader);
    labeller_apply(&reader->labeller, &reader->labels, &sample);
    if (decoded->link != 0) {
        const struct span_link *link = &reader->glossary.links.items[decoded->link];
        memcpy(sample.trace_id, link->trace_id, sizeof sample.trace_id);
        sample.span_id = link->span_id;
    }
    bool success = values_match_times(reader, profile, bytes);
    size_t count = MAXIMUM(decoded->values.count, decoded->times.count);
    for (size_t index = 0; success && index < count; index++) {
        if (decoded->times.count > 0) {
            sample.timed = true;
            sample.time = (int64_t)decoded->times.items[index];
        }
        int64_t value = decoded->values.count > 0 ? (int64_t)decoded->values.items[index] : 1;
        success = add_observation(reader, profile, bytes, value, &sample);
    }
    return success;
}

static bool read_profile(struct profiles_reader *reader, const struct outlined_profile *profile)
{
    bool success = read_resource(reader, profile->resource);
    if (success && reader->stream->begin_part != NULL) {
        struct source_part part = {
            .resource = reader->resource_labels.items,
            .resource_count = reader->resource_labels.count,
            .watched = {profile->start, profile->start + profile->length},
            .types = {profile->column, profile->derived_column},
        };
        reader->stream->begin_part(reader->stream->sink->context, &part);
    }
    struct cursor message = {.rest = profile->bytes};
    struct text bytes;
    while (success && protobuf_find_field(&message, OTLP_BYTES(OTLP_PROFILE_SAMPLE), &bytes)) {
        success = read_sample(reader, profile, bytes);
    }
    reader->values[profile->column] = 0;
    if (profile->derived_column != NO_COLUMN) {
        reader->values[profile->derived_column] = 0;
    }
    return success;
}

static void stretch_note(struct profiles_reader *reader, const struct outlined_profile *profile)
{
    struct sample_source *source = &reader->stream->source;
    struct interval stretch = {profile->start, profile->start + profile->length};
    if (stretch.start > 0) {
        source->watched.start =
            source->has_start ? MINIMUM(source->watched.start, stretch.start) : stretch.start;
        source->watched.end = MAXIMUM(source->watched.end, stretch.end);
        source->has_start = true;
    }
    if (reader->stretches.count == 0 || ARRAY_LAST(reader->stretches).start != stretch.start ||
        ARRAY_LAST(reader->stretches).end != stretch.end) {
        ARRAY_PUSH(reader->stretches, stretch);
    }
}

static bool read_profiles(struct profiles_reader *reader, const struct outline *outline)
{
    ARRAY_EACH (profile, outline->profiles) {
        stretch_note(reader, profile);
    }
    reader->resource = NULL;
    ARRAY_EACH (profile, outline->profiles) {
        if (!read_profile(reader, profile)) {
            return false;
        }
    }
    return true;
}

bool profiles_reader_add(struct profiles_reader *reader, const struct origin *origin,
                         const struct sample_layout *layout)
{
    struct outline outline;
    bool success = outline_read(&outline, origin);
    if (success && outline.profiles.count > 0) {
        struct glossary *glossary = &reader->glossary;
        success = glossary_read(glossary, outline.dictionary, origin, reader->stream->dictionary) &&
                  columns_assign(&reader->columns, &outline, glossary);
        if (success) {
            reader->origin = origin;
            reader->layout = layout != NULL ? layout : layout_find(&outline, glossary);
            success = read_profiles(reader, &outline);
        }
        glossary_free(glossary);
    }
    outline_free(&outline);
    return success;
}

bool profiles_reader_finish(struct profiles_reader *reader, struct error *error)
{
    // Profiles of several processes or types cover the same time, which counts once.
    intervals_merge(&reader->stretches, 0);
    reader->stream->source.length = intervals_length(&reader->stretches);
    return sink_tell(reader, 0, error);
}
