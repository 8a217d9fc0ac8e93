#include "formats/formats.h"

#include "formats/format.h"
#include "formats/sampled.h"
#include "formats/span_builder.h"
#include "formats/unknown.h"

extern const struct format nettrace_format;
extern const struct format otlp_spans_protobuf_format;
extern const struct format otlp_spans_json_format;
extern const struct format cpuprofile_format;
extern const struct format jaeger_format;
extern const struct format zipkin_format;
extern const struct format access_log_format;
extern const struct format perf_script_format;
extern const struct format perf_untimed_format;
extern const struct format request_csv_format;

// The first whose `detect` agrees reads the file, so the more exacting ones come first.
static const struct format *const FORMATS[] = {
    &corecast_format,     &perf_data_format,           &jfr_format,
    &nettrace_format,     &otlp_spans_protobuf_format, &otlp_profiles_protobuf_format,
    &pprof_format,        &otlp_profiles_json_format,  &otlp_spans_json_format,
    &speedscope_format,   &cpuprofile_format,          &jaeger_format,
    &zipkin_format,       &access_log_format,          &perf_script_format,
    &perf_untimed_format, &request_csv_format,         &folded_format,
};

// A file that is open, and whose format is known.
struct opened {
    struct input *input;
    const struct format *format;
    struct read_options options;
};

static bool file_open(struct opened *file, const char *path, const struct read_options *options,
                      bool wants_spans, struct error *error)
{
    *file = (struct opened){.options = options != NULL ? *options : (struct read_options){0}};
    if (file->options.bytes != NULL) {
        file->input = input_open_memory(*file->options.bytes, path);
        input_set_row_limit(file->input, file->options.row_limit);
    } else {
        file->input = input_open(path, file->options.progress, error);
    }
    struct text head;
    if (file->input == NULL || !input_peek(file->input, FORMAT_HEAD_SIZE, &head, error)) {
        return false;
    }
    // A pipe may have given more, and the answer must not depend on that.
    head.size = MINIMUM(head.size, FORMAT_HEAD_SIZE);
    if (text_take(&head, BYTE_ORDER_MARK)) {
        input_skip(file->input, strlen(BYTE_ORDER_MARK));
    }
    if (file->options.format != NULL) {
        file->format = file->options.format;
        return true;
    }
    for (size_t index = 0; index < COUNT_OF(FORMATS); index++) {
        if (FORMATS[index]->detect(head)) {
            file->format = FORMATS[index];
            return true;
        }
    }
    unknown_refuse(input_name(file->input), head, wants_spans, error);
    return false;
}

static bool file_stream(const struct opened *file, struct profile *profile,
                        const struct sample_sink *sink, struct error *error)
{
    if (file->format->stream_samples == NULL) {
        return error_set(error, "Give a profile instead. 'corecast info' sums up spans.",
                         "%s: it is %s, which have no stacks", input_name(file->input),
                         file->format->description);
    }
    struct sample_stream stream = {
        .input = file->input,
        .dictionary = &profile->dictionary,
        .warnings = &profile->warnings,
        .namer = file->options.namer,
        .is_strict = file->options.is_strict,
        .begin_part = file->options.begin_part,
        .recording = file->options.keeps_recording ? profile : NULL,
        .source = {.name = input_name(file->input),
                   .format = file->format->name,
                   .is_recording = file->format->read_recording != NULL},
        .sink = sink,
    };
    bool success = file->format->stream_samples(&stream, error) && stream_end(&stream, error);
    stream_free(&stream);
    return success;
}

static bool file_read(const struct opened *file, struct profile *profile, struct error *error)
{
    if (file->format->read_recording != NULL) {
        return file->format->read_recording(profile, file->input, file->options.namer, error);
    }
    if (file->format->stream_samples == NULL) {
        return file->format->read_spans(profile, file->input, error);
    }
    struct sampled *sampled = sampled_new(profile);
    struct sample_sink sink = sampled_sink(sampled);
    bool success = file_stream(file, profile, &sink, error);
    sampled_free(sampled);
    return success;
}

static bool file_read_spans(const struct opened *file, struct profile *profile, struct error *error)
{
    if (file->format->read_spans == NULL) {
        return error_set(error, "Give it as an input instead. " SPANS_REMEDY,
                         "%s: it is %s, not spans", input_name(file->input),
                         file->format->description);
    }
    return file->format->read_spans(profile, file->input, error);
}

const struct format *formats_identify(const char *path, const struct read_options *options,
                                      struct error *error)
{
    struct opened file;
    file_open(&file, path, options, false, error);
    input_close(file.input);
    return file.format;
}

bool formats_read_file(struct profile *profile, const char *path,
                       const struct read_options *options, struct error *error)
{
    struct opened file;
    bool success =
        file_open(&file, path, options, false, error) && file_read(&file, profile, error);
    input_close(file.input);
    return success;
}

bool formats_read_spans(struct profile *profile, const char *path,
                        const struct read_options *options, struct error *error)
{
    struct opened file;
    bool success =
        file_open(&file, path, options, true, error) && file_read_spans(&file, profile, error);
    input_close(file.input);
    return success;
}

bool formats_stream_samples(struct profile *profile, const char *path,
                            const struct sample_sink *sink, const struct read_options *options,
                            struct error *error)
{
    struct opened file;
    bool success =
        file_open(&file, path, options, false, error) && file_stream(&file, profile, sink, error);
    input_close(file.input);
    return success;
}

void formats_finish(struct profile *profile)
{
    spans_drop_repeats(profile);
}
