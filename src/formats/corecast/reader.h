// Reads a .corecast file into the model.
#pragma once

#include "base/input.h"
#include "formats/format.h"
#include "profile/profile.h"

// In one file. Each new timeline is compared with all before it, so their number is bounded.
#define CORECAST_TIMELINE_LIMIT 1024

bool corecast_detect(struct text head);

// `beside` is a stream of the same input, which gets its samples in the same pass. It may be NULL.
bool corecast_read(struct profile *profile, struct input *input, struct sample_stream *beside,
                   struct error *error);

// Takes only the spans, and fails if there are none.
bool corecast_read_spans(struct profile *profile, struct input *input, struct error *error);
