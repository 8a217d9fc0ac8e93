// What all readers of spans share: which attributes count, and how a span enters the model.
#pragma once

#include "base/bytes.h"
#include "base/text.h"
#include "profile/profile.h"

// An attribute's value. Other types than these leave both empty.
struct attribute_value {
    struct text string;
    int64_t integer;
};

// A span as it is decoded. The texts point into the message.
struct span_draft {
    struct span span; // but for its name and resource
    struct text name;
    struct text route;
    struct text method;
    struct text old_method;
};

// For a caller that wants more of a resource than a span_resource holds.
struct resource_watcher {
    void (*begin)(void *context);
    void (*set)(void *context, struct text key, struct attribute_value value);
    void *context;
};

// Adds one file's spans to a profile. Start with the first two members set, and the rest zero.
struct span_builder {
    struct profile *profile;
    const char *file;
    const struct resource_watcher *watcher; // may be NULL
    struct span_resource resource;          // of the spans that come next
    struct intern_table resources;          // mirrors the profile's
    byte_list endpoint;
    size_t added;
    size_t backwards;
    size_t untimed;
};

// "server" or "SPAN_KIND_SERVER", in any case. Others are unspecified.
enum span_kind span_kind_named(struct text name);

void span_builder_begin_resource(struct span_builder *builder);
void span_builder_set_resource(struct span_builder *builder, struct text key,
                               struct attribute_value value);
void span_draft_set_attribute(struct span_draft *span, struct text key,
                              struct attribute_value value);
void span_builder_add(struct span_builder *builder, const struct span_draft *span);

// Warns of the spans that were dropped, and fails if there are no others.
bool span_builder_finish(struct span_builder *builder, struct error *error);
void span_builder_free(struct span_builder *builder);

// Drops spans whose trace and id came before, with a warning, unless the two are the CLIENT and the
// SERVER side of one call.
void spans_drop_repeats(struct profile *profile);
