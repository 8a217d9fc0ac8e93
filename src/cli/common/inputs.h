// Reads the files that a command names, with a progress bar.
#pragma once

#include "options/flags.h"
#include "profile/profile.h"
#include "query/sums.h"

// Their timelines and spans. `spans` may be NULL.
bool inputs_read(struct profile *profile, const word_list *files, const word_list *spans,
                 struct error *error);

// Their samples, into a sink that shares the profile's dictionary.
bool inputs_stream(struct profile *profile, const word_list *files, const struct sample_sink *sink,
                   struct error *error);

// Their samples, added up. Free the sums whatever the result.
bool inputs_sum(struct profile *profile, const word_list *files, const struct selection *selection,
                struct stack_sums *sums, struct error *error);

// For use beside a server. Gives NULL without files. Free the profile whatever the result.
bool inputs_read_spans(struct profile **profile, const word_list *files, struct error *error);
