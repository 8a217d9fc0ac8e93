// Streams the samples of a .corecast file. It may hold several sources: those that were converted
// into it, and one for each recording, with the types `samples` and `cpu`.
#pragma once

#include "formats/corecast/stream.h"
#include "formats/format.h"

#define CORECAST_FORMAT_NAME "corecast"

// `next` gets each segment afterwards, and may be NULL.
bool corecast_stream_samples(struct sample_stream *stream, const struct segment_sink *next,
                             struct error *error);

// A stream for a caller that doesn't go through the table of formats. Release it with
// stream_free().
struct sample_stream relay_stream(struct input *input, struct dictionary *dictionary,
                                  note_list *warnings, const struct sample_sink *sink);

// Hands segments to a stream, and begins and ends its sources.
struct relay;

struct relay *relay_new(struct sample_stream *stream);
void relay_free(struct relay *relay);

// Takes a segment that has a source.
bool relay_add_listed(struct relay *relay, const struct segment *segment, struct error *error);

// Ends the source that is open, if there is one.
bool relay_close(struct relay *relay, struct error *error);
