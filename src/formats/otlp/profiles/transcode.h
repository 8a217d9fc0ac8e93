// Writes a request in JSON again as protobuf, in the layout of 1.10, so that one decoder reads
// both. Keys are camelCase or snake_case, and those that the decoder has no use for are left out.
#pragma once

#include "base/protobuf_writer.h"
#include "formats/json/node.h"
#include "formats/pprof/origin.h"

// The origin gives the place for an error.
bool request_transcode(struct node request, struct protobuf_writer *out,
                       const struct origin *origin);
