#include "formats/span_builder.h"

static uint32_t add_string(const struct span_builder *builder, struct text text)
{
    return dictionary_add_view(&builder->profile->dictionary, text);
}

// Some SDKs send ids as strings.
static int64_t as_integer(struct attribute_value value)
{
    uint64_t number = 0;
    if (text_take_number(&value.string, INT64_MAX, &number) && value.string.size == 0) {
        return (int64_t)number;
    }
    return value.integer;
}

enum span_kind span_kind_named(struct text name)
{
    const char *const names[] = {[SPAN_INTERNAL] = "internal",
                                 [SPAN_SERVER] = "server",
                                 [SPAN_CLIENT] = "client",
                                 [SPAN_PRODUCER] = "producer",
                                 [SPAN_CONSUMER] = "consumer"};
    text_take(&name, "SPAN_KIND_");
    for (size_t kind = SPAN_INTERNAL; kind < COUNT_OF(names); kind++) {
        if (name.size == strlen(names[kind]) &&
            strncasecmp(name.start, names[kind], name.size) == 0) {
            return kind;
        }
    }
    return SPAN_UNSPECIFIED;
}

void span_builder_begin_resource(struct span_builder *builder)
{
    builder->resource = (struct span_resource){0};
    if (builder->watcher != NULL) {
        builder->watcher->begin(builder->watcher->context);
    }
}

void span_builder_set_resource(struct span_builder *builder, struct text key,
                               struct attribute_value value)
{
    if (builder->watcher != NULL) {
        builder->watcher->set(builder->watcher->context, key, value);
    }
    if (text_equals(key, "service.name")) {
        builder->resource.service = add_string(builder, value.string);
    } else if (text_equals(key, "host.name")) {
        builder->resource.host = add_string(builder, value.string);
    } else if (text_equals(key, "service.instance.id")) {
        builder->resource.instance = add_string(builder, value.string);
    } else if (text_equals(key, "process.pid")) {
        int64_t pid = as_integer(value);
        builder->resource.pid = pid > 0 && pid <= INT32_MAX ? (int32_t)pid : 0;
    }
}

void span_draft_set_attribute(struct span_draft *span, struct text key,
                              struct attribute_value value)
{
    if (text_equals(key, "thread.id")) {
        span->span.thread_id = as_integer(value);
    } else if (text_equals(key, "http.route")) {
        span->route = value.string;
    } else if (text_equals(key, "http.request.method")) {
        span->method = value.string;
    } else if (text_equals(key, "http.method")) {
        span->old_method = value.string;
    }
}

// Span names are often fixed, or hold the whole URL. The route is what groups requests.
static uint32_t add_name(struct span_builder *builder, const struct span_draft *span)
{
    struct text method = span->method.size > 0 ? span->method : span->old_method;
    if (span->span.kind != SPAN_SERVER || method.size == 0 || span->route.size == 0) {
        return add_string(builder, span->name);
    }
    builder->endpoint.count = 0;
    bytes_append_text(&builder->endpoint, method);
    ARRAY_PUSH(builder->endpoint, ' ');
    bytes_append_text(&builder->endpoint, span->route);
    return add_string(builder, bytes_text(builder->endpoint));
}

void span_builder_add(struct span_builder *builder, const struct span_draft *span)
{
    struct span added = span->span;
    if (added.start <= 0 || added.end <= 0) {
        builder->untimed++;
        return;
    }
    if (added.end < added.start) {
        builder->backwards++;
        return;
    }
    added.name = add_name(builder, span);
    added.resource =
        span_set_add_resource(&builder->profile->spans, &builder->resources, &builder->resource);
    ARRAY_PUSH(builder->profile->spans.spans, added);
    builder->added++;
}

static void warn_of_dropped(const struct span_builder *builder, size_t count, const char *fault)
{
    if (count > 0) {
        notes_add(&builder->profile->warnings, "%s: left out %zu span%s %s.", builder->file, count,
                  count == 1 ? "" : "s", fault);
    }
}

bool span_builder_finish(struct span_builder *builder, struct error *error)
{
    size_t dropped = builder->backwards + builder->untimed;
    if (builder->added == 0 && dropped > 0) {
        return error_set(error, "Export spans once they have ended, each with both of its times.",
                         "%s: none of its %zu spans has a start, and an end after it",
                         builder->file, dropped);
    }
    if (builder->added == 0) {
        return error_set(error,
                         "Export traces while the service is under load, and give that file.",
                         "%s: it has no spans", builder->file);
    }
    warn_of_dropped(builder, builder->backwards, "with the end before the start");
    warn_of_dropped(builder, builder->untimed, "without a start or an end");
    return true;
}

void span_builder_free(struct span_builder *builder)
{
    intern_free(&builder->resources);
    ARRAY_FREE(builder->endpoint);
}

struct span_key {
    uint64_t ids[3];
    size_t index;
};

static int compare_keys(const void *left, const void *right)
{
    const struct span_key *a = left;
    const struct span_key *b = right;
    for (size_t part = 0; part < COUNT_OF(a->ids); part++) {
        if (a->ids[part] != b->ids[part]) {
            return ORDER(a->ids[part], b->ids[part]);
        }
    }
    return ORDER(a->index, b->index);
}

static bool are_two_sides(const struct span *a, const struct span *b)
{
    return (a->kind == SPAN_CLIENT && b->kind == SPAN_SERVER) ||
           (a->kind == SPAN_SERVER && b->kind == SPAN_CLIENT);
}

// In Zipkin's model, a server's span may have the id of its caller's. It becomes that one's child.
static bool *find_repeats(struct span *spans, size_t count)
{
    ARRAY(struct span_key) keys = {0};
    for (size_t index = 0; index < count; index++) {
        const struct span *span = &spans[index];
        // Spans without an id can't be told to be the same.
        if (span->id != 0) {
            ARRAY_PUSH(keys,
                       (struct span_key){{span->trace_id[0], span->trace_id[1], span->id}, index});
        }
    }
    ARRAY_SORT(keys, compare_keys);
    bool *is_repeat = NEW(bool, count);
    struct span *first = NULL; // of those with the same ids
    bool is_paired = false;
    ARRAY_EACH (key, keys) {
        struct span *span = &spans[key->index];
        if (first == NULL || memcmp(key->ids, key[-1].ids, sizeof key->ids) != 0) {
            first = span;
            is_paired = false;
        } else if (!is_paired && are_two_sides(first, span)) {
            (span->kind == SPAN_SERVER ? span : first)->parent_id = span->id;
            is_paired = true;
        } else {
            is_repeat[key->index] = true;
        }
    }
    ARRAY_FREE(keys);
    return is_repeat;
}

void spans_drop_repeats(struct profile *profile)
{
    struct span *spans = profile->spans.spans.items;
    size_t count = profile->spans.spans.count;
    bool *is_repeat = find_repeats(spans, count);
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        if (!is_repeat[index]) {
            spans[kept++] = spans[index];
        }
    }
    free(is_repeat);
    profile->spans.spans.count = kept;
    if (kept < count) {
        notes_add(&profile->warnings,
                  "Left out %zu repeated span%s, with the trace id and span id of an earlier one.",
                  count - kept, count - kept == 1 ? "" : "s");
    }
}
