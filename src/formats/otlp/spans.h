// OTLP's two encodings of spans, from one request to a server. Files go through formats.h.
#pragma once

#include "base/input.h"
#include "formats/span_builder.h"

// The most that one protobuf message may take.
#define OTLP_MESSAGE_LIMIT_MIB 64
#define OTLP_MESSAGE_LIMIT ((size_t)OTLP_MESSAGE_LIMIT_MIB << 20)

// Each reads the body of one export request, which may have no spans. A failure may leave some.
bool otlp_json_read_request(struct span_builder *builder, struct text body, struct error *error);
bool otlp_protobuf_read_request(struct span_builder *builder, struct text body,
                                struct error *error);
