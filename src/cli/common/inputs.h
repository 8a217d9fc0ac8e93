// Reads the files that a command names, with a progress bar.
#pragma once

#include "options/flags.h"
#include "profile/profile.h"
#include "query/sums.h"

#define WANTS_SPANS "a file of spans, an access log or CSV"

// Refuses a call that reads standard input twice, or whose output would replace an input. `more`
// and `output` may be NULL.
bool inputs_check(const word_list *files, const word_list *more, const char *output,
                  struct error *error);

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
