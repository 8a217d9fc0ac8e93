// What must hold whatever the input was. A broken promise aborts, which is a find like any crash.
#pragma once

#include "base/text.h"
#include "profile/profile.h"

#define REQUIRE(condition) ((condition) ? (void)0 : promise_break(__FILE__, __LINE__, #condition))

// The same for a call that fills the error when it fails.
#define REQUIRE_WORKS(call, error)                                                                 \
    ((call) ? (void)0 : promise_break(__FILE__, __LINE__, (error).cause))

_Noreturn void promise_break(const char *file, int line, const char *what);

// A refusal has a cause and a remedy. Returns `success`.
bool require_explained(bool success, const struct error *error);

void require_json(struct text text);

// Every id is in range, times are in order, names are UTF-8, and `info` can describe it.
void require_sound_profile(const struct profile *profile);

// Hands its samples to the sink, which shares the dictionary.
typedef bool sample_streamer(const void *context, struct profile *profile,
                             const struct sample_sink *sink, struct error *error);

// If the samples can be summed, then `top` and the flame graph each account for the whole sum.
// Returns whether they could be streamed.
bool require_sums_agree(sample_streamer *stream, const void *context);
