#include "formats/jfr/spans.h"

#include <xxhash.h>

#include "formats/jfr/facts.h"
#include "formats/jfr/file.h"

struct reader {
    struct span_set *set;
    struct intern_table resources;
    struct jfr_facts facts;
    struct jfr_names names;
};

// The events have no ids. One made from their content lets a file that is given twice count once.
static void add_span(struct reader *reader, const struct jfr_record *event)
{
    struct span_resource process = {.pid = (int32_t)reader->facts.pid};
    struct jfr_chunk *chunk = reader->names.chunk;
    uint32_t tag = jfr_string_of(&reader->names, event, ROLE_SPAN_NAME);
    struct span span = {
        .start = jfr_time(chunk, event),
        .thread_id = jfr_thread_of(&reader->names, event).tid,
        .name = tag != 0 ? tag : dictionary_add_text(reader->names.dictionary, "(untagged)"),
        .resource = span_set_add_resource(reader->set, &reader->resources, &process),
        .kind = SPAN_SERVER,
    };
    span.end = span.start + jfr_duration(chunk, event, ROLE_DURATION);
    int64_t content[] = {span.start, span.end, span.thread_id, span.name, reader->facts.pid};
    span.id = XXH3_64bits(content, sizeof content) | 1;
    span.trace_id[0] = (uint64_t)span.start;
    span.trace_id[1] = span.id;
    ARRAY_PUSH(reader->set->spans, span);
}

static bool read_chunk(void *context, struct jfr_chunk *chunk, struct error *error)
{
    (void)error;
    struct reader *reader = context;
    jfr_names_begin(&reader->names, chunk);
    jfr_facts_read(&reader->facts, &reader->names);

    struct jfr_record event;
    for (size_t position = 0; jfr_next_event(chunk, &position, JFR_SPAN, JFR_SPAN, &event);) {
        add_span(reader, &event);
    }
    return true;
}

// By thread, and then each before those that it contains.
static int compare_spans(const void *left, const void *right)
{
    const struct span *one = left;
    const struct span *other = right;
    int order = ORDER(one->resource, other->resource);
    order = order != 0 ? order : ORDER(one->thread_id, other->thread_id);
    order = order != 0 ? order : ORDER(one->start, other->start);
    order = order != 0 ? order : ORDER(other->end, one->end);
    return order != 0 ? order : ORDER(one->id, other->id);
}

static void nest_spans(struct span *spans, size_t count)
{
    qsort(spans, count, sizeof *spans, compare_spans);
    const struct span *outer = spans;
    for (struct span *span = spans + 1; span < spans + count; span++) {
        if (span->resource != outer->resource || span->thread_id != outer->thread_id ||
            span->end > outer->end || span->id == outer->id) {
            outer = span;
            continue;
        }
        span->kind = SPAN_INTERNAL;
        span->parent_id = outer->id;
        memcpy(span->trace_id, outer->trace_id, sizeof span->trace_id);
    }
}

bool jfr_read_spans(struct profile *profile, struct input *input, struct error *error)
{
    struct span_set *set = &profile->spans;
    struct reader reader = {.set = set, .names.dictionary = &profile->dictionary};
    size_t first = set->spans.count;
    bool success = jfr_read_file(input, &profile->warnings, read_chunk, &reader, error);
    intern_free(&reader.resources);
    jfr_names_free(&reader.names);
    jfr_facts_free(&reader.facts);
    if (!success) {
        return false;
    }
    if (set->spans.count == first) {
        return error_set(error,
                         "Give it as an input instead, or mark requests with async-profiler's "
                         "Span class.",
                         "%s: it is a JFR recording without profiler.Span events",
                         input_name(input));
    }
    nest_spans(set->spans.items + first, set->spans.count - first);
    notes_add(&profile->warnings,
              "%s: each thread's outermost spans are taken as its requests. If the program keeps "
              "only the spans that were sampled, short requests are missing.",
              input_name(input));
    return true;
}
