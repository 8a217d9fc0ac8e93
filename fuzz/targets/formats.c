// Files of profiles and spans: read whole, summed, and converted to another format and back.
#include "formats/corecast/archive.h"
#include "formats/format.h"
#include "http/message.h"
#include "promises.h"
#include "report/profiles/export.h"
#include "targets.h"

#define NAME "the input"
#define HEAD_SIZE ((size_t)64 * 1024)

struct file {
    struct text bytes;
    const struct format *format;
    struct profile *profile; // for export_build(), which passes none
};

static bool stream_into(const void *context, struct profile *profile,
                        const struct sample_sink *sink, struct error *error)
{
    const struct file *file = context;
    struct read_options options = {.bytes = &file->bytes, .format = file->format};
    return formats_stream_samples(profile, NAME, sink, &options, error);
}

static bool stream_file(const void *context, const struct sample_sink *sink, struct error *error)
{
    return stream_into(context, ((const struct file *)context)->profile, sink, error);
}

static bool read_file(const struct file *file, struct profile *profile, struct error *error)
{
    struct read_options options = {.bytes = &file->bytes, .format = file->format};
    return formats_read_file(profile, NAME, &options, error);
}

// The first type's values, wrapping around.
static uint64_t sum_table(const struct sample_table *table)
{
    uint64_t total = 0;
    for (size_t row = 0; table->columns.count > 0 && row < table->rows.count; row++) {
        total += (uint64_t)table->columns.items[0].values.items[row];
    }
    return total;
}

static void require_same_total(const struct sample_table *written, struct file file)
{
    struct profile *profile = profile_new();
    struct sample_table *table = sample_table_new(&profile->dictionary, SUM_NONE);
    struct sample_sink sink = sample_table_sink(table);
    struct error error;
    struct http_header gzip = {"Content-Encoding", "gzip"};
    struct http_request packed = {.headers = {&gzip, file.format == &pprof_format, 0},
                                  .body = file.bytes};
    byte_list room = {0};
    REQUIRE(http_request_unpack(&packed, SIZE_MAX, &room, &file.bytes, &error) == HTTP_OK);
    REQUIRE_WORKS(stream_into(&file, profile, &sink, &error), error);
    ARRAY_FREE(room);
    REQUIRE(sum_table(table) == sum_table(written));
    sample_table_free(table);
    profile_free(profile);
}

static void convert(struct file file)
{
    static const struct {
        const struct format_writer *writer;
        const struct format *reader; // NULL where it may add types, or change the unit
    } outputs[] = {
        {&pprof_writer, &pprof_format},
        {&folded_writer, &folded_format},
        {&speedscope_writer, NULL},
        {&otlp_profiles_writer, NULL},
    };
    // The size picks one, so that a run stays quick and the input stays a plain file.
    size_t choice = file.bytes.size % COUNT_OF(outputs);
    file.profile = profile_new();
    struct export_options options = {.writer = outputs[choice].writer,
                                     .selection = &(struct selection){0},
                                     .keeps_times = outputs[choice].writer->has_details,
                                     .stream = stream_file,
                                     .context = &file};
    struct export export;
    struct conversion conversion = {0};
    struct error error = {0};
    if (require_explained(export_build(&export, &options, &file.profile->dictionary,
                                       &file.profile->warnings, &conversion, &error),
                          &error)) {
        struct memory_stream stream;
        export_write(memory_stream_open(&stream), &export);
        char *bytes = memory_stream_close(&stream);
        struct file output = {.bytes = {bytes, stream.size}, .format = outputs[choice].reader};
        if (options.writer == &speedscope_writer) {
            require_json(output.bytes);
        } else if (output.format != NULL && sum_table(export.table) != 0) {
            require_same_total(export.table, output);
        }
        free(bytes);
    }
    ARRAY_FREE(conversion.types);
    notes_free(&conversion.losses);
    export_free(&export);
    profile_free(file.profile);
}

// What the .corecast writer takes, its reader must take too.
static void require_archived(struct profile *profile)
{
    size_t spans = profile->spans.spans.count;
    struct archive *archive = archive_new(profile);
    struct file output = {.format = &corecast_format};
    struct error error = {0};
    bool is_written =
        archive_commit(archive, &error) && archive_finish(archive, &output.bytes, &error);
    if (require_explained(is_written, &error)) {
        struct profile *again = profile_new();
        REQUIRE_WORKS(read_file(&output, again, &error), error);
        REQUIRE(again->spans.spans.count == spans);
        profile_free(again);
    }
    archive_free(archive);
}

// The server gives these readers whatever a request says is theirs. The others may rely on
// `detect`.
static bool may_be_named(const struct format *format)
{
    return format == &corecast_format || format == &folded_format || format == &jfr_format ||
           format == &otlp_profiles_json_format || format == &otlp_profiles_protobuf_format ||
           format == &perf_data_format || format == &pprof_format || format == &speedscope_format;
}

void fuzz_format(const struct format *format, struct text input)
{
    struct text head = text_first(input, MINIMUM(input.size, HEAD_SIZE));
    text_take(&head, "\ufeff");
    if (!format->detect(head) && !may_be_named(format)) {
        return;
    }
    struct file file = {.bytes = input, .format = format};
    struct profile *profile = profile_new();
    struct error error = {0};
    if (require_explained(read_file(&file, profile, &error), &error)) {
        formats_finish(profile);
        profile_lift_span_labels(profile);
        require_sound_profile(profile);
        if (profile->timelines.count > 0 || profile->spans.spans.count > 0) {
            require_archived(profile);
        }
    }
    profile_free(profile);
    if (format->stream_samples != NULL && require_sums_agree(stream_into, &file)) {
        convert(file);
    }
}

void fuzz_detection(struct text input)
{
    struct error error = {0};
    const struct format *format =
        formats_identify(NAME, &(struct read_options){.bytes = &input}, &error);
    if (require_explained(format != NULL, &error)) {
        REQUIRE(target_of_format(format) != NULL); // a new format needs a target
    }
    // That target gets only segments whose envelopes are whole.
    if (format == &corecast_format) {
        fuzz_format(format, input);
    }
}
