// What Jaeger's and Zipkin's JSON share: ids in hex, times in microseconds, and kinds by name.
#pragma once

#include "formats/json/stream.h"
#include "formats/requests/endpoint.h"
#include "formats/span_builder.h"

struct trace_reader {
    struct span_builder builder;
    struct json_stream stream; // it counts the spans
    bool (*read_item)(struct trace_reader *reader, struct node item);
    const char *remedy; // for a malformed document
    struct text path;   // of the span being read
    byte_list endpoint;
};

// Calls `read_item` on each document, or on each item of one that is a list, or a list of lists.
// `envelope` may be NULL. Its functions get the reader as their context.
bool traces_read(struct profile *profile, struct input *input, const char *remedy,
                 bool (*read_item)(struct trace_reader *reader, struct node item),
                 const struct json_envelope *envelope, struct error *error);

// Each returns false. A fault completes "span 3 of the document: ..." or "the document ...".
bool trace_refuse_span(const struct trace_reader *reader, const char *fault);
bool trace_refuse_document(const struct trace_reader *reader, const char *fault);

// A member that is a string, or else nothing.
struct text trace_text(struct node object, const char *key);
struct attribute_value trace_value(struct node value);

// An id of `count` 64-bit words, with or without its leading zeroes. One that is absent is 0.
bool trace_read_id(struct node object, const char *key, uint64_t *words, size_t count);

// From the start under `start_key`, and "duration". A span that lacks either is left untimed.
bool trace_read_times(struct node object, const char *start_key, struct span *span);

// Takes a tag as an attribute of the span or of its process, which these formats don't keep apart.
void trace_set_tag(struct trace_reader *reader, struct span_draft *draft, struct text key,
                   struct attribute_value value);

// Adds the span. A server's that has no route, and only a method for a name, is named by its path.
void trace_add_span(struct trace_reader *reader, struct span_draft *draft);
