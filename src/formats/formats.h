// Reading files into the model. Format and compression are found from content, and "-" is stdin.
// After a failure the profile is valid, but may hold part of the file.
#pragma once

#include "base/progress.h"
#include "base/text.h"
#include "profile/profile.h"
#include "profile/sink.h"

struct address_namer;
struct format;

// For a caller that is told the format.
extern const struct format corecast_format;
extern const struct format folded_format;
extern const struct format jfr_format;
extern const struct format otlp_profiles_json_format;
extern const struct format otlp_profiles_protobuf_format;
extern const struct format perf_data_format;
extern const struct format pprof_format;
extern const struct format speedscope_format;

// One of the profiles in an OTLP request, which all come as one source. Its samples are the next.
struct source_part {
    const struct label *resource;
    size_t resource_count;
    struct interval watched; // it starts at 0 where only the length is known
    size_t types[2];         // the places of its values; the second may be SIZE_MAX
};

// Each may be 0, and a pointer to the whole may be NULL.
struct read_options {
    const struct progress *progress;
    const struct address_namer *namer; // for a format that holds addresses and no names

    // Unpacked bytes to read. The path is then only their name, and no file is opened.
    const struct text *bytes;
    uint64_t row_limit;          // with `bytes`: the memory that a .corecast file's rows may take
    const struct format *format; // in place of finding it
    bool keeps_recording; // streaming a .corecast file also reads it as formats_read_file() does
    bool is_strict;       // nobody sees warnings, so folded text may leave out no line
    void (*begin_part)(void *sink_context, const struct source_part *part);
};

// NULL, with an error, for a file of no known format.
const struct format *formats_identify(const char *path, const struct read_options *options,
                                      struct error *error);

// Reads a file of any known format: its timelines, its spans, and a summary of its samples.
bool formats_read_file(struct profile *profile, const char *path,
                       const struct read_options *options, struct error *error);

// The same, but takes only spans, and refuses a file that has none.
bool formats_read_spans(struct profile *profile, const char *path,
                        const struct read_options *options, struct error *error);

// Hands each sample to the sink and keeps none. The profile gets only names, stacks and warnings.
bool formats_stream_samples(struct profile *profile, const char *path,
                            const struct sample_sink *sink, const struct read_options *options,
                            struct error *error);

// Call it after the last file. Drops repeated spans (same trace and span id), with a warning.
void formats_finish(struct profile *profile);
