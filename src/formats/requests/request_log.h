// Makes a SERVER span of each entry of a log or a table. They have no ids, so none is a repeat.
#pragma once

#include "formats/requests/endpoint.h"
#include "formats/requests/timing.h"
#include "formats/span_builder.h"

// Lines that were left out for one reason.
struct tally {
    size_t count;
    uint64_t first_line;
};

struct request_log {
    struct span_builder builder;
    struct timing timing;
    byte_list endpoint;
    size_t first_span; // in the profile
    bool has_inbound;  // it is the log of an Istio sidecar
    struct tally strangers;
    struct tally blanks;
};

struct request_log request_log_begin(struct profile *profile, const char *file);
bool request_log_add(struct request_log *log, const struct entry *entry, struct error *error);

// Counts a line that is no request.
void request_log_pass(struct request_log *log, uint64_t line);

bool request_log_refuse_cut(const struct request_log *log, uint64_t line, struct error *error);

// Warns of what was left out or assumed, and fails if there are no requests.
bool request_log_finish(struct request_log *log, struct error *error);
void request_log_free(struct request_log *log);
