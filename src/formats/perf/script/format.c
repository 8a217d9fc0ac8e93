#include "formats/perf/recording.h"
#include "formats/perf/samples.h"
#include "formats/perf/script/script.h"

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    return perf_stream_samples(perf_script_read, stream, error);
}

static bool read_recording(struct profile *profile, struct input *input,
                           const struct address_namer *namer, struct error *error)
{
    return perf_recording_read(perf_script_read, profile, input, namer, error);
}

const struct format perf_script_format = {
    .name = "perf-script",
    .description = "a recording from `perf script`",
    .detect = perf_script_detect,
    .stream_samples = stream_samples,
    .read_recording = read_recording,
};

const struct format perf_untimed_format = {
    .name = "perf-script",
    .description = "samples from `perf script`",
    .detect = perf_script_detect_untimed,
    .stream_samples = stream_samples,
};
