// OTLP's spans, with a series for each resource.
#include "formats/otlp/spans.h"
#include "server/ingest/protocols.h"
#include "server/ingest/resource.h"

// The spans from `first` on are of this resource, up to the next run.
struct run {
    struct resource resource;
    size_t first;
};

struct sorter {
    struct profile *profile;
    ARRAY(struct run) runs;
    struct intern_table resources;
    ARRAY(struct span_set) sets; // by the resource's id
    uint64_t too_late;
};

static void begin_resource(void *context)
{
    struct sorter *sorter = context;
    struct run run = {.first = sorter->profile->spans.spans.count};
    if (sorter->runs.count > 0 && ARRAY_LAST(sorter->runs).first == run.first) {
        sorter->runs.count--; // it had no spans
    }
    ARRAY_PUSH(sorter->runs, run);
}

static void set_attribute(void *context, struct text key, struct attribute_value value)
{
    struct sorter *sorter = context;
    resource_set(&ARRAY_LAST(sorter->runs).resource, &sorter->profile->dictionary, key,
                 value.string, value.integer);
}

static void sort_runs(struct sorter *sorter)
{
    const struct span_set *all = &sorter->profile->spans;
    int64_t latest = delivery_latest_time() - 1;
    ARRAY_EACH (run, sorter->runs) {
        uint32_t id = intern_add(&sorter->resources, &run->resource, sizeof run->resource);
        if (id == sorter->sets.count) {
            ARRAY_PUSH(sorter->sets, (struct span_set){0});
        }
        struct span_set *set = &sorter->sets.items[id];
        size_t end = run == &ARRAY_LAST(sorter->runs) ? all->spans.count : run[1].first;
        for (size_t index = run->first; index < end; index++) {
            struct span span = all->spans.items[index];
            if (span.end > latest) {
                sorter->too_late++;
                continue;
            }
            if (set->resources.count == 0) {
                ARRAY_PUSH(set->resources, all->resources.items[span.resource]);
            }
            span.resource = 0;
            ARRAY_PUSH(set->spans, span);
        }
    }
}

static bool add_set(struct delivery *delivery, const struct resource *resource,
                    struct span_set *set, struct error *error)
{
    label_set labels = {0};
    // Two resources may be of one series, and have the same times.
    delivery_digest_more(delivery, text_of("next"));
    bool success = resource_label(resource, &delivery->profile->dictionary, &labels, error) &&
                   delivery_add_spans(delivery, &labels, set, error);
    labels_free(&labels);
    return success;
}

bool otlp_take_spans(struct delivery *delivery, struct text body, bool as_json, uint64_t *rejected,
                     struct error *error)
{
    struct sorter sorter = {.profile = delivery->profile};
    struct resource_watcher watcher = {begin_resource, set_attribute, &sorter};
    struct span_builder builder = {
        .profile = delivery->profile, .file = BODY_NAME, .watcher = &watcher};
    bool success = delivery_unpack(delivery, body, BODY_NAME, &body, error) &&
                   (as_json ? otlp_json_read_request(&builder, body, error)
                            : otlp_protobuf_read_request(&builder, body, error));
    if (success) {
        delivery_digest(delivery, body);
        sort_runs(&sorter);
    }
    for (uint32_t id = 0; id < sorter.sets.count; id++) {
        struct span_set *set = &sorter.sets.items[id];
        const struct resource *resource = intern_item(&sorter.resources, id);
        success = success && (set->spans.count == 0 || add_set(delivery, resource, set, error));
        ARRAY_FREE(set->resources);
        ARRAY_FREE(set->spans);
    }
    *rejected = builder.untimed + builder.backwards + sorter.too_late;
    ARRAY_FREE(sorter.sets);
    intern_free(&sorter.resources);
    ARRAY_FREE(sorter.runs);
    span_builder_free(&builder);
    return success;
}
