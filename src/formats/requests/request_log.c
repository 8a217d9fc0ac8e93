#include "formats/requests/request_log.h"

#include <inttypes.h>

struct request_log request_log_begin(struct profile *profile, const char *file)
{
    return (struct request_log){
        .builder = {.profile = profile, .file = file},
        .timing = {.file = file},
        .first_span = profile->spans.spans.count,
    };
}

static void tally_add(struct tally *tally, uint64_t line)
{
    if (tally->count++ == 0) {
        tally->first_line = line;
    }
}

void request_log_pass(struct request_log *log, uint64_t line)
{
    tally_add(&log->strangers, line);
}

bool request_log_refuse_cut(const struct request_log *log, uint64_t line, struct error *error)
{
    return error_set(error, "Copy the file again, or remove its last line.",
                     "%s:%" PRIu64 ": the file is cut off in the middle of a line",
                     log->builder.file, line);
}

// Logs write "-" for what they don't have.
static struct text value_of(const struct entry *entry, enum field field)
{
    struct text text = entry->cells[field].text;
    return text.size == 0 || text_equals(text, "-") ? text_of("") : text;
}

static void set_resource(struct request_log *log, const char *key, struct text text)
{
    if (text.size > 0) {
        span_builder_set_resource(&log->builder, text_of(key),
                                  (struct attribute_value){.string = text});
    }
}

// Istio's clusters are like "inbound|8080||" and "outbound|80||shop.default.svc.cluster.local".
static struct text service_of_cluster(struct request_log *log, struct text cluster)
{
    if (text_starts_with(cluster, "inbound") || text_starts_with(cluster, "InboundPassthrough")) {
        log->has_inbound = true;
        return text_of("");
    }
    if (text_starts_with(cluster, "outbound|")) {
        cluster = text_after(cluster, text_find_last(cluster, "|") + 1);
    }
    return text_first(cluster, text_find(cluster, ";"));
}

static bool is_timed_by_caller(const struct entry *entry)
{
    struct text timer = value_of(entry, FIELD_TIMED_BY);
    if (timer.size == 0) {
        return entry->writer != WRITER_UNKNOWN;
    }
    return span_kind_named(timer) != SPAN_SERVER;
}

static void describe_origin(struct request_log *log, const struct entry *entry,
                            struct span_draft *draft)
{
    struct text cluster = value_of(entry, FIELD_CLUSTER);
    struct text instance = value_of(entry, FIELD_INSTANCE);
    // After a retry nginx lists each upstream, and the last one answered.
    while (text_take_through(&instance, " ")) {
    }
    log->builder.resource = (struct span_resource){0};
    set_resource(log, "service.name",
                 cluster.size > 0 ? service_of_cluster(log, cluster)
                                  : value_of(entry, FIELD_SERVICE));
    set_resource(log, "service.instance.id", instance);
    // A caller's host, process and thread are its own, and not the service's.
    if (is_timed_by_caller(entry)) {
        draft->span.parent_id = TIMED_BY_CALLER;
        return;
    }
    set_resource(log, "host.name", value_of(entry, FIELD_HOST));
    set_resource(log, "process.pid", value_of(entry, FIELD_PID));
    span_draft_set_attribute(draft, text_of("thread.id"),
                             (struct attribute_value){.string = value_of(entry, FIELD_THREAD)});
}

bool request_log_add(struct request_log *log, const struct entry *entry, struct error *error)
{
    if (!timing_check_fields(&log->timing, entry, error)) {
        return false;
    }
    struct span_draft draft = {.span.kind = span_kind_named(value_of(entry, FIELD_KIND))};
    enum timing_status status =
        timing_read(&log->timing, entry, &draft.span.start, &draft.span.end, error);
    if (status != TIMING_READ) {
        tally_add(&log->blanks, entry->line);
        return status == TIMING_BLANK;
    }
    if (draft.span.kind == SPAN_UNSPECIFIED) {
        draft.span.kind = SPAN_SERVER;
    }
    // The request took CPU time all the same, so it stays.
    struct text target = value_of(entry, FIELD_ENDPOINT);
    draft.name = target.size == 0
                     ? text_of("(unnamed)")
                     : endpoint_name(&log->endpoint, value_of(entry, FIELD_METHOD), target);
    describe_origin(log, entry, &draft);
    span_builder_add(&log->builder, &draft);
    return true;
}

// Beside the requests that its service gets, a sidecar logs the calls that the service makes.
static void set_calls_apart(const struct request_log *log)
{
    struct span_set *set = &log->builder.profile->spans;
    for (size_t index = log->first_span; index < set->spans.count; index++) {
        struct span *span = &set->spans.items[index];
        if (set->resources.items[span->resource].service != 0) {
            span->kind = SPAN_CLIENT;
            span->parent_id = 0;
        }
    }
}

static void warn_of_tally(const struct request_log *log, struct tally tally, const char *reason)
{
    if (tally.count > 0) {
        notes_add(&log->builder.profile->warnings,
                  "%s:%" PRIu64 ": left out %zu line%s %s, starting with this one.",
                  log->builder.file, tally.first_line, tally.count, tally.count == 1 ? "" : "s",
                  reason);
    }
}

bool request_log_finish(struct request_log *log, struct error *error)
{
    if (log->timing.timed == 0) {
        return error_set(error, "Give the requests that were logged while the recording ran.",
                         "%s: it has no requests%s", log->builder.file,
                         log->blanks.count > 0 ? " with both a time and a duration" : "");
    }
    if (!timing_finish(&log->timing, &log->builder.profile->warnings, error) ||
        !span_builder_finish(&log->builder, error)) {
        return false;
    }
    if (log->has_inbound) {
        set_calls_apart(log);
    }
    warn_of_tally(log, log->strangers, "with no request");
    warn_of_tally(log, log->blanks, "with a time or a duration missing");
    return true;
}

void request_log_free(struct request_log *log)
{
    span_builder_free(&log->builder);
    ARRAY_FREE(log->endpoint);
}
