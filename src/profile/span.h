// Spans, as tracing SDKs export them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"

// Numbered as in OTLP.
enum span_kind {
    SPAN_UNSPECIFIED,
    SPAN_INTERNAL,
    SPAN_SERVER,
    SPAN_CLIENT,
    SPAN_PRODUCER,
    SPAN_CONSUMER,
};

// The process that made a span. Equal resources are stored once.
struct span_resource {
    uint32_t service;  // string id of service.name; empty when absent
    uint32_t host;     // string id of host.name
    uint32_t instance; // string id of service.instance.id
    int32_t pid;       // process.pid, perhaps in a PID namespace; 0 when absent
};

// The parent of a SERVER span that a proxy or a load generator timed. It is its own caller's span:
// it includes the wait before the handler, whose own start and end aren't known.
#define TIMED_BY_CALLER UINT64_MAX

struct span {
    uint64_t trace_id[2]; // high half first
    uint64_t id;
    uint64_t parent_id; // 0 for a root
    int64_t start;      // since the epoch; never after `end`
    int64_t end;
    int64_t thread_id; // the attribute thread.id, which may not be the kernel's; 0 when absent
    uint32_t name;     // string id. For SERVER and CONSUMER spans, the endpoint: "GET /orders"
    uint32_t resource; // index in `resources`
    enum span_kind kind;
};

struct span_set {
    ARRAY(struct span_resource) resources;
    ARRAY(struct span) spans; // in no order; only the two sides of one call share an id
};

static inline bool span_is_request(const struct span *span)
{
    return span->kind == SPAN_SERVER || span->kind == SPAN_CONSUMER;
}

// The resource's index in the set, which gets it if it is new. `known` starts as zeroes, and is the
// caller's to pass again and to free: it saves searching.
uint32_t span_set_add_resource(struct span_set *set, struct intern_table *known,
                               const struct span_resource *resource);
