// Profiles in another program's format: all the sources become one table, which a writer takes.
#pragma once

#include "formats/writer.h"
#include "range/excerpt/excerpt.h"
#include "report/profiles/conversion.h"

struct export_options {
    const struct format_writer *writer;
    const struct selection *selection;
    bool keeps_times;
    bool labels_hosts; // each sample gets its source's host, if the format has room
    // Hands over all the samples.
    bool (*stream)(const void *context, const struct sample_sink *sink, struct error *error);
    const void *context;
};

struct export
{
    const struct format_writer *writer;
    struct sample_table *table;
    note_list *warnings;
};

// Fills in the result's types and losses. Free the export whatever the outcome.
bool export_build(struct export *export, const struct export_options *options,
                  struct dictionary *dictionary, note_list *warnings, struct conversion *result,
                  struct error *error);

// The same, of an excerpt. Unless `type` was asked for, it takes all types that the format can.
bool export_excerpt(struct export *export, const struct excerpt *excerpt, const char *type,
                    const struct format_writer *writer, bool keeps_times, struct conversion *result,
                    struct error *error);

// Takes a `const struct export *`.
void export_write(FILE *out, const void *context);
void export_free(struct export *export);
