// Zipkin's JSON, version 2: a list of spans as reporters send it, or a list of traces as
// /api/v2/traces gives it. A server's span may share its caller's id: not every tracer marks that,
// so it is found from the ids, once all files are read.
#include "formats/format.h"
#include "formats/json/walk.h"
#include "formats/requests/traces.h"

#define REMEDY                                                                                     \
    "Download the traces again from Zipkin's /api/v2/traces, and don't pass them through a tool "  \
    "that rewrites ids or large numbers."

// Version 1 has no kind, and keeps endpoints inside its annotations.
static bool is_version_1(struct node span)
{
    struct node annotations = node_member(&span, "annotations");
    struct node_list items = node_items(&annotations);
    struct node first;
    return node_member(&span, "binaryAnnotations").type != NODE_ABSENT ||
           (node_list_take(&items, &first) && node_member(&first, "endpoint").type == NODE_OBJECT);
}

// Replicas are told apart by their addresses, unless a tag names the instance.
static void read_endpoint(struct span_builder *builder, struct node endpoint)
{
    struct node address = node_member(&endpoint, "ipv4");
    if (address.type == NODE_ABSENT) {
        address = node_member(&endpoint, "ipv6");
    }
    builder->resource = (struct span_resource){0};
    span_builder_set_resource(builder, text_of("service.name"),
                              trace_value(node_member(&endpoint, "serviceName")));
    span_builder_set_resource(builder, text_of("service.instance.id"), trace_value(address));
}

static bool read_span(struct trace_reader *reader, struct node object)
{
    struct span_draft draft = {
        .span.kind = span_kind_named(trace_text(object, "kind")),
        .name = trace_text(object, "name"),
    };
    reader->stream.counted++;
    if (is_version_1(object)) {
        return trace_refuse_span(reader, "it is in Zipkin's version 1, and only 2 is read");
    }
    if (!trace_read_id(object, "traceId", draft.span.trace_id, 2) ||
        !trace_read_id(object, "id", &draft.span.id, 1) ||
        !trace_read_id(object, "parentId", &draft.span.parent_id, 1)) {
        return trace_refuse_span(reader, "traceId, id or parentId isn't an id in hex");
    }
    if (!trace_read_times(object, "timestamp", &draft.span)) {
        return trace_refuse_span(reader, "timestamp or duration isn't in microseconds");
    }
    read_endpoint(&reader->builder, node_member(&object, "localEndpoint"));
    struct node tags = node_member(&object, "tags");
    struct node_list members = node_members(&tags);
    const char *key = NULL;
    for (struct node value; node_list_take_member(&members, &key, &value);) {
        trace_set_tag(reader, &draft, text_of(key), trace_value(value));
    }
    trace_add_span(reader, &draft);
    return true;
}

static bool zipkin_read(struct profile *profile, struct input *input, struct error *error)
{
    return traces_read(profile, input, REMEDY, read_span, NULL, error);
}

static bool zipkin_detect(struct text head)
{
    return json_has_key(head, "\"traceId\"") && json_has_key(head, "\"id\"") &&
           (json_has_key(head, "\"localEndpoint\"") || json_has_key(head, "\"kind\"") ||
            json_has_key(head, "\"annotations\"") || json_has_key(head, "\"binaryAnnotations\""));
}

const struct format zipkin_format = {
    .name = "zipkin",
    .description = "Zipkin's spans as JSON",
    .detect = zipkin_detect,
    .read_spans = zipkin_read,
};
