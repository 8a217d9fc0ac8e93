#include "formats/corecast/reader.h"
#include "formats/corecast/samples.h"

static bool read_recording(struct profile *profile, struct input *input,
                           const struct address_namer *namer, struct error *error)
{
    (void)namer;
    return corecast_read(profile, input, NULL, error);
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    return stream->recording != NULL
               ? corecast_read(stream->recording, stream->input, stream, error)
               : corecast_stream_samples(stream, NULL, error);
}

const struct format corecast_format = {
    .name = CORECAST_FORMAT_NAME,
    .description = "a .corecast file",
    .detect = corecast_detect,
    .stream_samples = stream_samples,
    .read_spans = corecast_read_spans,
    .read_recording = read_recording,
};
