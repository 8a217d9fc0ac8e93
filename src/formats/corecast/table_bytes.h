// A table of samples as .corecast segments in memory, and back.
#pragma once

#include "formats/corecast/batch.h"

// Hands the samples of any .corecast bytes to a sink that shares the dictionary. `name` is for
// messages.
bool corecast_stream_bytes(struct text bytes, const char *name, struct dictionary *dictionary,
                           const struct sample_sink *sink, note_list *warnings,
                           struct error *error);

// Adds the table's segments to a batch with the same dictionary. The error has a cause only.
// `has_timeline` says that the file has an instance with these samples, for a forecast to use.
bool batch_add_table(struct batch *batch, const struct sample_table *table, bool has_timeline,
                     bool is_last, struct error *error);

// Adds the sections of one segment that holds the whole table. The error has a cause only.
bool body_add_table(struct body *body, const struct sample_table *table, struct error *error);
// The same without a copy of the rows. It uses them up, and leaves the table none.
bool body_take_table(struct body *body, struct sample_table *table, struct error *error);
