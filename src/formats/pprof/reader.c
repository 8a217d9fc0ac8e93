// pprof's profile.proto. Its fields come in any order, so the tables are read first, and then the
// samples in one more pass.
#include "formats/pprof/labels.h"
#include "formats/pprof/measure.h"
#include "formats/pprof/pruning.h"
#include "formats/pprof/schema.h"

#define BLIND_SPOT                                                                                 \
    "A pprof profile has only the threads that its profiler samples. One that runs inside the "    \
    "process may miss the CPU time of native threads and of the garbage collector."

static const struct table_schema SCHEMA = {
    .strings = PROFILE_STRING,
    .mappings = PROFILE_MAPPING,
    .functions = PROFILE_FUNCTION,
    .locations = PROFILE_LOCATION,
    .id = 1,
    .mapping_file = 5,
    .function_name = 2,
    .location_mapping = 2,
    .location_line = 4,
};

struct reader {
    struct sample_stream *stream;
    struct origin origin;
    struct tables tables;
    struct pruning pruning;
    struct labeller labeller;
    struct measure measure;
    bool has_begun;

    // The profile's fields, but for its tables and samples.
    uint64_t numbers[PROFILE_FIELD_COUNT];
    ARRAY(struct text) types;
    struct text period_type;

    // The sample at hand.
    number_list locations;
    number_list values;
    label_list labels;
};

static bool load_message(struct reader *reader)
{
    struct origin *origin = &reader->origin;
    origin->offset = input_offset(reader->stream->input);
    if (!input_peek(reader->stream->input, MESSAGE_LIMIT + 1, &origin->message, origin->error)) {
        return false;
    }
    return origin->message.size <= MESSAGE_LIMIT ||
           origin_refuse(origin, origin->message,
                         "Take several shorter profiles, and give them all.",
                         "the profile is larger than the limit of %d MiB", MESSAGE_LIMIT_MIB);
}

static bool read_header_field(struct reader *reader, const struct protobuf_field *field,
                              struct text place)
{
    uint32_t number = field->tag >> 3;
    if (!pprof_field_fits(field->tag)) {
        return origin_refuse_malformed(&reader->origin, place, "a field");
    }
    if (number == PROFILE_TIME && reader->numbers[number] != 0) {
        return origin_refuse(&reader->origin, place, "Give the profiles as separate files.",
                             "a second profile is joined to the first");
    }
    if (number == PROFILE_SAMPLE_TYPE) {
        ARRAY_PUSH(reader->types, field->bytes);
    } else if (number == PROFILE_PERIOD_TYPE) {
        reader->period_type = field->bytes;
    } else if (number < PROFILE_FIELD_COUNT) {
        reader->numbers[number] = field->value;
    }
    return reader->types.count <= VALUE_TYPE_LIMIT ||
           origin_refuse(&reader->origin, place, LIMIT_REMEDY,
                         "there are more than the limit of %d types", VALUE_TYPE_LIMIT);
}

static bool read_header(struct reader *reader)
{
    struct cursor message = {.rest = reader->origin.message};
    struct text place = message.rest;
    for (struct protobuf_field field; protobuf_read_field(&message, &field); place = message.rest) {
        if (!read_header_field(reader, &field, place)) {
            return false;
        }
    }
    if (message.failed) {
        return origin_refuse(&reader->origin, place, DAMAGE_REMEDY,
                             "the field that starts here is cut off or malformed");
    }
    // Go writes the strings last, so this is how a file ends that is still being written.
    return protobuf_find_field(&(struct cursor){.rest = reader->origin.message},
                               PROTOBUF_TAG(PROFILE_STRING, PROTOBUF_BYTES), &place) ||
           origin_refuse(&reader->origin, message.rest, DAMAGE_REMEDY,
                         "the profile ends without its string table");
}

static bool header_string(const struct reader *reader, uint32_t number, uint32_t *string)
{
    return tables_find_string(&reader->tables, reader->origin.message, reader->numbers[number],
                              string);
}

static bool read_types(struct reader *reader)
{
    struct sample_stream *stream = reader->stream;
    struct value_type types[VALUE_TYPE_LIMIT];
    struct value_type period_type;
    uint32_t wanted = 0;
    if (!tables_read_type(&reader->tables, reader->period_type, &period_type) ||
        !header_string(reader, PROFILE_DEFAULT_TYPE, &wanted)) {
        return false;
    }
    bool has_default = false;
    for (size_t column = 0; column < reader->types.count; column++) {
        if (!tables_read_type(&reader->tables, reader->types.items[column], &types[column])) {
            return false;
        }
        measure_add_type(stream, types[column], types[column].unit);
        if (!has_default) {
            stream->source.default_type = column;
            has_default = wanted != 0 && strcmp(dictionary_string(stream->dictionary, wanted),
                                                types[column].name) == 0;
        }
    }
    reader->measure = measure_find(types, reader->types.count, period_type,
                                   (int64_t)reader->numbers[PROFILE_PERIOD]);
    if (reader->measure.derives_time) {
        measure_add_type(stream, (struct value_type){period_type.name, "nanoseconds"},
                         "nanoseconds");
    }
    return true;
}

static bool read_patterns(struct reader *reader)
{
    uint32_t drop = 0;
    uint32_t keep = 0;
    if (!header_string(reader, PROFILE_DROP_FRAMES, &drop) ||
        !header_string(reader, PROFILE_KEEP_FRAMES, &keep)) {
        return false;
    }
    pruning_start(&reader->pruning, &reader->tables, drop, keep, reader->stream->warnings);
    return true;
}

// The first sample, if there is one, shows which clock the times are on.
static bool source_begin(struct reader *reader, const struct labelled_sample *first)
{
    struct sample_source *source = &reader->stream->source;
    int64_t start = (int64_t)reader->numbers[PROFILE_TIME];
    source->length = MAXIMUM((int64_t)reader->numbers[PROFILE_DURATION], 0);
    source->wall_clock = time_is_wall_clock(first != NULL && first->timed ? first->time : start);
    source->has_start = start > 0 && source->wall_clock == time_is_wall_clock(start) &&
                        source->length <= INT64_MAX - start;
    if (source->has_start) {
        source->watched = (struct interval){start, start + source->length};
    }
    source->blind_spot = BLIND_SPOT;
    reader->has_begun = true;
    return stream_begin(reader->stream, reader->origin.error);
}

static bool read_label(struct reader *reader, struct text bytes)
{
    uint64_t fields[LABEL_FIELD_COUNT];
    if (!protobuf_read_numbers(bytes, fields, LABEL_FIELD_COUNT)) {
        return origin_refuse_malformed(&reader->origin, bytes, "a label");
    }
    if (reader->labels.count == SAMPLE_LABEL_LIMIT) {
        return origin_refuse(&reader->origin, bytes, LIMIT_REMEDY,
                             "a sample has more than the limit of %d labels", SAMPLE_LABEL_LIMIT);
    }
    struct label label = {.text = NO_ID};
    if (fields[LABEL_TEXT] == 0) {
        label.number = (int64_t)fields[LABEL_NUMBER];
    } else if (!tables_find_string(&reader->tables, bytes, fields[LABEL_TEXT], &label.text)) {
        return false;
    }
    if (!tables_find_string(&reader->tables, bytes, fields[LABEL_KEY], &label.key)) {
        return false;
    }
    ARRAY_PUSH(reader->labels, label);
    return true;
}

static bool decode_sample(struct reader *reader, struct text bytes)
{
    reader->locations.count = 0;
    reader->values.count = 0;
    reader->labels.count = 0;
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    bool is_valid = true;
    while (is_valid && protobuf_read_field(&message, &field)) {
        if (field.tag >> 3 == SAMPLE_LOCATION) {
            is_valid = protobuf_append_numbers(&field, PROTOBUF_VARINT, STACK_DEPTH_LIMIT,
                                               &reader->locations);
        } else if (field.tag >> 3 == SAMPLE_VALUE) {
            is_valid =
                protobuf_append_numbers(&field, PROTOBUF_VARINT, VALUE_TYPE_LIMIT, &reader->values);
        } else if (field.tag == PROTOBUF_TAG(SAMPLE_LABEL, PROTOBUF_BYTES) &&
                   !read_label(reader, field.bytes)) {
            return false;
        }
    }
    if (!is_valid || message.failed) {
        return origin_refuse_malformed(&reader->origin, bytes, "a sample");
    }
    return (reader->values.count == reader->types.count && reader->types.count > 0) ||
           origin_refuse(&reader->origin, bytes, DAMAGE_REMEDY,
                         "a sample has %zu values, and the profile has %zu types",
                         reader->values.count, reader->types.count);
}

static bool read_sample(struct reader *reader, struct text bytes)
{
    struct labelled_sample sample = {0};
    if (!decode_sample(reader, bytes)) {
        return false;
    }
    size_t dropped = pruning_count(&reader->pruning, &reader->tables, &reader->locations);
    if (!tables_add_stack(&reader->tables, bytes, reader->locations.items + dropped,
                          reader->locations.count - dropped, &sample.stack)) {
        return false;
    }
    labeller_apply(&reader->labeller, &reader->labels, &sample);
    // A writer that labels every sample gives 0 where it has no time.
    sample.timed &= sample.time > 0 || !time_is_wall_clock((int64_t)reader->numbers[PROFILE_TIME]);
    int64_t nanoseconds = 0;
    if (!measure_apply(&reader->measure, (const int64_t *)reader->values.items, &sample,
                       &nanoseconds)) {
        return origin_refuse(&reader->origin, bytes, LIMIT_REMEDY,
                             "a sample stands for more nanoseconds than 63 bits can hold");
    }
    ARRAY_PUSH(reader->values, (uint64_t)nanoseconds); // for a derived type
    sample.values = (const int64_t *)reader->values.items;
    if (!reader->has_begun && !source_begin(reader, &sample)) {
        return false;
    }
    stream_add(reader->stream, &sample);
    return true;
}

static bool read_samples(struct reader *reader)
{
    ARRAY_RESERVE(reader->locations, 1);
    struct cursor message = {.rest = reader->origin.message};
    uint32_t tag = PROTOBUF_TAG(PROFILE_SAMPLE, PROTOBUF_BYTES);
    for (struct text bytes; protobuf_find_field(&message, tag, &bytes);) {
        if (!read_sample(reader, bytes)) {
            return false;
        }
    }
    return reader->has_begun || source_begin(reader, NULL);
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    struct reader reader = {
        .stream = stream,
        .origin = {.name = stream->source.name, .error = error},
        .tables = {.schema = &SCHEMA, .origin = &reader.origin, .dictionary = stream->dictionary},
    };
    labeller_init(&reader.labeller, stream->dictionary);
    bool success = load_message(&reader) && read_header(&reader) &&
                   tables_read(&reader.tables, reader.origin.message) && read_types(&reader) &&
                   read_patterns(&reader) && read_samples(&reader);
    ARRAY_FREE(reader.labels);
    ARRAY_FREE(reader.values);
    ARRAY_FREE(reader.locations);
    ARRAY_FREE(reader.types);
    labeller_free(&reader.labeller);
    pruning_free(&reader.pruning);
    tables_free(&reader.tables);
    return success;
}

const struct format pprof_format = {
    .name = "pprof",
    .description = "a pprof profile",
    .detect = pprof_detect,
    .stream_samples = stream_samples,
};
