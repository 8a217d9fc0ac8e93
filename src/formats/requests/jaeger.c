// Jaeger's JSON, as its query API and its UI's download give it: {"data": [trace, ...]}. A trace
// has its spans, and a table of the processes that they name.
#include "formats/format.h"
#include "formats/json/walk.h"
#include "formats/requests/traces.h"

#define REMEDY                                                                                     \
    "Download the traces again from Jaeger's UI or its /api/traces, and don't pass them through "  \
    "a tool that rewrites ids or large numbers."

// A trace's processes. Each is decoded once, however many spans name it.
struct processes {
    struct intern_table keys;
    ARRAY(struct span_resource) resources; // by the key's id
};

static void read_tags(struct trace_reader *reader, struct node object, struct span_draft *draft)
{
    struct node tags = node_member(&object, "tags");
    struct node_list items = node_items(&tags);
    for (struct node tag; node_list_take(&items, &tag);) {
        struct text key = trace_text(tag, "key");
        struct attribute_value value = trace_value(node_member(&tag, "value"));
        if (text_equals(key, "span.kind")) {
            draft->span.kind = span_kind_named(value.string);
        } else {
            trace_set_tag(reader, draft, key, value);
        }
    }
}

static struct span_resource read_process(struct trace_reader *reader, struct node process)
{
    struct span_draft unused = {0};
    reader->builder.resource = (struct span_resource){0};
    read_tags(reader, process, &unused);
    reader->path = (struct text){0};
    span_builder_set_resource(&reader->builder, text_of("service.name"),
                              trace_value(node_member(&process, "serviceName")));
    return reader->builder.resource;
}

static bool choose_process(struct trace_reader *reader, const struct processes *processes,
                           struct node span)
{
    struct node own = node_member(&span, "process");
    if (own.type == NODE_OBJECT) {
        read_process(reader, own);
        return true;
    }
    struct text key = trace_text(span, "processID");
    uint32_t index = intern_find(&processes->keys, key.start, key.size);
    if (index >= processes->resources.count) {
        return false;
    }
    reader->builder.resource = processes->resources.items[index];
    return true;
}

// The first CHILD_OF reference, or the member that older versions have in its place.
static bool read_parent(struct node span, uint64_t *parent)
{
    struct node references = node_member(&span, "references");
    struct node_list items = node_items(&references);
    for (struct node reference; node_list_take(&items, &reference);) {
        if (text_equals(trace_text(reference, "refType"), "CHILD_OF")) {
            return trace_read_id(reference, "spanID", parent, 1);
        }
    }
    return trace_read_id(span, "parentSpanID", parent, 1);
}

static bool read_span(struct trace_reader *reader, const struct processes *processes,
                      struct node object)
{
    struct span_draft draft = {.name = trace_text(object, "operationName")};
    reader->stream.counted++;
    if (object.type != NODE_OBJECT) {
        return trace_refuse_span(reader, "it isn't an object");
    }
    if (!trace_read_id(object, "traceID", draft.span.trace_id, 2) ||
        !trace_read_id(object, "spanID", &draft.span.id, 1) ||
        !read_parent(object, &draft.span.parent_id)) {
        return trace_refuse_span(reader, "a traceID or spanID isn't an id in hex");
    }
    if (!trace_read_times(object, "startTime", &draft.span)) {
        return trace_refuse_span(reader, "startTime or duration isn't in microseconds");
    }
    if (!choose_process(reader, processes, object)) {
        return trace_refuse_span(reader, "its processID isn't among the trace's processes");
    }
    read_tags(reader, object, &draft);
    trace_add_span(reader, &draft);
    return true;
}

static bool read_trace(void *context, struct node trace)
{
    struct trace_reader *reader = context;
    struct node spans = node_member(&trace, "spans");
    if (spans.type != NODE_ARRAY) {
        return trace_refuse_document(reader, "has a trace without a list of \"spans\"");
    }
    struct processes processes = {0};
    struct node table = node_member(&trace, "processes");
    struct node_list members = node_members(&table);
    const char *key = NULL;
    for (struct node process; node_list_take_member(&members, &key, &process);) {
        if (intern_add_text(&processes.keys, key) == processes.resources.count) {
            ARRAY_PUSH(processes.resources, read_process(reader, process));
        }
    }
    bool success = true;
    struct node_list items = node_items(&spans);
    for (struct node span; success && node_list_take(&items, &span);) {
        success = read_span(reader, &processes, span);
    }
    intern_free(&processes.keys);
    ARRAY_FREE(processes.resources);
    return success;
}

static bool warn_of_errors(struct trace_reader *reader, struct node errors)
{
    struct node_list faults = node_items(&errors);
    struct node fault;
    if (!node_list_take(&faults, &fault)) {
        return false;
    }
    notes_add(&reader->builder.profile->warnings,
              "%s: traces may be missing, as Jaeger answered with an error: \"%.200s\".",
              reader->builder.file, trace_text(fault, "msg").start);
    return true;
}

static void read_answer_member(void *context, const char *key, struct node value)
{
    if (strcmp(key, "errors") == 0) {
        warn_of_errors(context, value);
    }
}

// One trace, or an answer of the API that the stream took whole.
static bool read_item(struct trace_reader *reader, struct node item)
{
    struct node data = node_member(&item, "data");
    if (!warn_of_errors(reader, node_member(&item, "errors")) && data.type != NODE_ARRAY) {
        return read_trace(reader, item);
    }
    struct node_list traces = node_items(&data);
    for (struct node trace; node_list_take(&traces, &trace);) {
        if (!read_trace(reader, trace)) {
            return false;
        }
    }
    return true;
}

static bool jaeger_read(struct profile *profile, struct input *input, struct error *error)
{
    static const struct json_envelope answer = {"data", read_trace, read_answer_member};
    return traces_read(profile, input, REMEDY, read_item, &answer, error);
}

static bool jaeger_detect(struct text head)
{
    // A search that found nothing has only the envelope.
    return (json_has_key(head, "\"spanID\"") && json_has_key(head, "\"operationName\"")) ||
           (json_has_key(head, "\"processes\"") && json_has_key(head, "\"serviceName\"")) ||
           (json_has_key(head, "\"data\"") && json_has_key(head, "\"errors\"") &&
            json_has_key(head, "\"total\"") && json_has_key(head, "\"offset\""));
}

const struct format jaeger_format = {
    .name = "jaeger",
    .description = "Jaeger's traces as JSON",
    .detect = jaeger_detect,
    .read_spans = jaeger_read,
};
