// What a reader of one format provides, and what it is given. formats.c has the table of them.
#pragma once

#include "base/input.h"
#include "formats/formats.h"

// One file's samples on their way to a sink. The reader fills in what it learns of the source.
struct sample_stream {
    struct input *input;
    struct dictionary *dictionary;
    note_list *warnings;
    const struct address_namer *namer; // may be NULL
    bool is_strict;                    // these two as in read_options
    void (*begin_part)(void *sink_context, const struct source_part *part);
    struct profile *recording; // with read_options.keeps_recording, and else NULL
    struct sample_source source;

    // The rest is the stream's own.
    const struct sample_sink *sink;
    struct intern_table type_names; // and units; they outlive the reader
    ARRAY(struct value_type) types;
    bool has_times;
    struct interval seen;
};

// Adds a type unless there is one of that name, and returns its place among a sample's values.
size_t stream_add_type(struct sample_stream *stream, const char *name, const char *unit);

// Call it before the first sample, and after adding further types. The sink may refuse.
bool stream_begin(struct sample_stream *stream, struct error *error);

void stream_add(struct sample_stream *stream, const struct labelled_sample *sample);

// Ends the source and starts another with the same types, for a file of several recordings.
bool stream_restart(struct sample_stream *stream, struct error *error);

// For formats.c. Where the reader gave no times for the source, its samples' own are taken.
bool stream_end(struct sample_stream *stream, struct error *error);
void stream_free(struct sample_stream *stream);

// How much of a file's start decides its format.
#define FORMAT_HEAD_SIZE ((size_t)64 * 1024)

// Any function but `detect` may be NULL.
struct format {
    const char *name;        // "pprof"
    const char *description; // completes "it is ..."
    // `head` is the file's start, unpacked, without a byte-order mark.
    bool (*detect)(struct text head);
    bool (*stream_samples)(struct sample_stream *stream, struct error *error);
    bool (*read_spans)(struct profile *profile, struct input *input, struct error *error);
    // For a format with scheduler events. The others get their timelines from their samples.
    bool (*read_recording)(struct profile *profile, struct input *input,
                           const struct address_namer *namer, struct error *error);
};
