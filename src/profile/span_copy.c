#include "profile/span_copy.h"

static uint32_t string_copy(struct profile *profile, const struct profile *other, uint32_t id)
{
    return dictionary_add_text(&profile->dictionary, dictionary_string(&other->dictionary, id));
}

void spans_copy(struct profile *profile, const struct profile *other, struct interval range)
{
    struct intern_table known = {0};
    // Each resource's index in the profile plus one, or 0.
    uint32_t *places = NEW(uint32_t, other->spans.resources.count);
    ARRAY_EACH (span, other->spans.spans) {
        if (span->end < range.start || span->start >= range.end) {
            continue;
        }
        if (places[span->resource] == 0) {
            struct span_resource resource = other->spans.resources.items[span->resource];
            resource.service = string_copy(profile, other, resource.service);
            resource.host = string_copy(profile, other, resource.host);
            resource.instance = string_copy(profile, other, resource.instance);
            places[span->resource] = span_set_add_resource(&profile->spans, &known, &resource) + 1;
        }
        struct span copy = *span;
        copy.name = string_copy(profile, other, span->name);
        copy.resource = places[span->resource] - 1;
        ARRAY_PUSH(profile->spans.spans, copy);
    }
    free(places);
    intern_free(&known);
}
