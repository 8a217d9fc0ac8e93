// Gathers the spans of many small requests into pieces worth a segment each, and delivers them
// from a thread of its own, so that a slow disk delays no reply.
#pragma once

#include "server/receiver/span_receiver.h"

struct span_batcher;

// Only `deliver` and `context` are used. NULL on failure.
struct span_batcher *span_batcher_start(const struct span_receiver_options *options,
                                        struct error *error);

// Copies the spans. False, with none taken, while delivery is too far behind.
bool span_batcher_add(struct span_batcher *batcher, const struct profile *request);

// Waits up to `patience` until some sender is known, and each has sent a span that ends after
// `end`. SDKs send spans in the order of their ends, so all earlier ones have then come.
bool span_batcher_wait_past(struct span_batcher *batcher, int64_t end, int64_t patience);

// Delivers what is left. Fails if any delivery did.
bool span_batcher_finish(struct span_batcher *batcher, struct error *error);

uint64_t span_batcher_delivered(struct span_batcher *batcher);

// Drops what wasn't delivered. Accepts NULL.
void span_batcher_free(struct span_batcher *batcher);
