#include "forecast/observe/requests.h"

#include <string.h>

#include "base/rank.h"
#include "base/text.h"
#include "base/units.h"
#include "forecast/observe/ownership.h"
#include "forecast/observe/skew.h"

#define LONGEST_CALL DAY

struct caller {
    uint64_t id;
    uint64_t trace_id;
    int64_t start;
    int64_t end;
};
typedef ARRAY(struct caller) caller_list;

struct endpoint_name {
    const char *text;
    uint32_t id;
    size_t requests;
};

static int compare_callers(const void *left, const void *right)
{
    const struct caller *a = left;
    const struct caller *b = right;
    return a->id != b->id ? ORDER(a->id, b->id) : ORDER(a->trace_id, b->trace_id);
}

static int compare_requests(const void *left, const void *right)
{
    const struct request *a = left;
    const struct request *b = right;
    if (a->start != b->start || a->span_id != b->span_id) {
        return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->span_id, b->span_id);
    }
    // A log's requests have no ids, and many share a millisecond.
    return a->end != b->end ? ORDER(a->end, b->end) : ORDER(a->endpoint, b->endpoint);
}

static int compare_by_text(const void *left, const void *right)
{
    return strcmp(((const struct endpoint_name *)left)->text,
                  ((const struct endpoint_name *)right)->text);
}

static int compare_by_requests(const void *left, const void *right)
{
    const struct endpoint_name *a = left;
    const struct endpoint_name *b = right;
    return a->requests != b->requests ? ORDER(b->requests, a->requests) : compare_by_text(a, b);
}

static caller_list list_callers(const struct span_set *spans)
{
    caller_list callers = {0};
    ARRAY_EACH (span, spans->spans) {
        if (span->kind == SPAN_CLIENT && span->start >= 0 && span->end <= LATEST_TIME &&
            span->end - span->start <= LONGEST_CALL) {
            ARRAY_PUSH(callers,
                       (struct caller){span->id, span->trace_id[1], span->start, span->end});
        }
    }
    ARRAY_SORT(callers, compare_callers);
    return callers;
}

static struct request request_from(const struct span *span, const caller_list *callers)
{
    struct request request = {
        .arrival = span->start,
        .start = span->start,
        .end = span->end,
        .done = span->end,
        .span_id = span->id,
        .thread_id = span->thread_id,
        .resource = span->resource,
        .endpoint = span->name, // until the endpoints are numbered
    };
    struct caller key = {.id = span->parent_id, .trace_id = span->trace_id[1]};
    const struct caller *caller =
        callers->count == 0 || span->parent_id == 0
            ? NULL
            : bsearch(&key, callers->items, callers->count, sizeof key, compare_callers);
    if (caller == NULL) {
        return request;
    }
    // The caller's clock may be off, but its duration holds: slide it to enclose the server's.
    int64_t latency = caller->end - caller->start;
    request.arrival = MINIMUM(MAXIMUM(caller->start, span->end - latency), span->start);
    request.done = request.arrival + latency;
    request.has_caller = true;
    return request;
}

// Whether most of the recorded CPU time is nginx's, or that of Envoy's workers.
static bool is_proxy(const struct profile *profile, size_t instance,
                     const struct activity *activity)
{
    int64_t cpu = 0;
    for (size_t thread = 0; thread < activity->track_count; thread++) {
        uint32_t id = profile->timelines.items[instance].threads.items[thread].name;
        struct text name = text_of(dictionary_string(&profile->dictionary, id));
        if (text_equals(name, "nginx") || text_equals(name, "openresty") ||
            text_starts_with(name, "wrk:worker_")) {
            cpu += activity->tracks[thread].cpu;
        }
    }
    return 2 * cpu > activity->cpu;
}

// A proxy is the caller of the service behind it, and its clock runs while a request queues there.
// But where the proxy is what was recorded, its log misses its own queue, as a SERVER span does.
static void list_requests(struct request_set *set, const struct profile *profile,
                          const struct activity *activities, const uint32_t *owners,
                          note_list *warnings)
{
    bool *is_own_log = NEW(bool, set->instance_count);
    for (size_t instance = 0; instance < set->instance_count; instance++) {
        is_own_log[instance] = is_proxy(profile, instance, &activities[instance]);
    }
    caller_list callers = list_callers(&profile->spans);
    bool from_outside = false;
    for (size_t index = 0; index < profile->spans.spans.count; index++) {
        const struct span *span = &profile->spans.spans.items[index];
        if (owners[index] == NO_ID) {
            continue;
        }
        struct request request = request_from(span, &callers);
        if (span->parent_id == TIMED_BY_CALLER && !is_own_log[owners[index]]) {
            request.has_caller = true;
            from_outside = true;
        }
        ARRAY_PUSH(set->instances[owners[index]], request);
    }
    if (from_outside) {
        notes_add(warnings,
                  "The requests were timed by a proxy or a load generator, so latency includes the "
                  "network and any slow client. Without the handlers' own spans, a thread pool "
                  "that fills only at a smaller size is not seen.");
    }
    ARRAY_FREE(callers);
    free(is_own_log);
}

static void correct_skew(request_list *requests, int64_t skew, note_list *warnings)
{
    if (skew == 0) {
        return;
    }
    notes_add(warnings,
              "The spans' clock seems to be %.1f ms %s the recording's. They were moved to line up "
              "with the CPU's activity.",
              (double)llabs(skew) / MILLISECOND, skew > 0 ? "behind" : "ahead of");
    ARRAY_EACH (request, *requests) {
        request->arrival += skew;
        request->start += skew;
        request->end += skew;
        request->done += skew;
    }
}

// A span far longer than the rest that lasts for much of the recording is a stream, not a request.
static void set_streams_apart(request_list *requests, const struct profile *profile, int64_t length,
                              note_list *warnings)
{
    integer_list durations = {0};
    ARRAY_EACH (request, *requests) {
        ARRAY_PUSH(durations, request->end - request->start);
    }
    int64_t usual = MINIMUM(rank_percentile(&durations, 0.5), SECOND);
    int64_t longest = MAXIMUM(CLAMP(length / 2, SECOND, 30 * SECOND), 100 * usual);
    ARRAY_FREE(durations);

    size_t kept = 0;
    struct request stream = {0};
    ARRAY_EACH (request, *requests) {
        if (request->end - request->start <= longest) {
            requests->items[kept++] = *request;
        } else {
            stream = *request;
        }
    }
    if (kept < requests->count) {
        notes_add(warnings,
                  "%zu long-lived span(s), such as '%.100s' (%.0f s), were set apart as streams. "
                  "They get no latency, and their CPU time stays in the replay.",
                  requests->count - kept, dictionary_string(&profile->dictionary, stream.endpoint),
                  (double)(stream.end - stream.start) / SECOND);
    }
    requests->count = kept;
}

static void number_endpoints(struct request_set *set, const struct dictionary *dictionary,
                             note_list *warnings)
{
    size_t string_count = dictionary->strings.entries.count;
    size_t *numbers = NEW(size_t, string_count);
    for (size_t instance = 0; instance < set->instance_count; instance++) {
        ARRAY_EACH (request, set->instances[instance]) {
            numbers[request->endpoint]++;
        }
    }
    ARRAY(struct endpoint_name) names = {0};
    for (uint32_t id = 0; id < string_count; id++) {
        if (numbers[id] > 0) {
            const char *text = dictionary_string(dictionary, id);
            ARRAY_PUSH(names, (struct endpoint_name){text, id, numbers[id]});
            numbers[id] = MOST_ENDPOINTS - 1;
        }
    }
    bool too_many = names.count > MOST_ENDPOINTS;
    if (too_many) {
        notes_add(warnings,
                  "The spans have %zu names, so all but the commonest %d count as '(other)'. Set "
                  "http.route, or log the route, so that names hold no ids.",
                  names.count, MOST_ENDPOINTS - 1);
        ARRAY_SORT(names, compare_by_requests);
        names.count = MOST_ENDPOINTS - 1;
    }
    ARRAY_SORT(names, compare_by_text);
    ARRAY_EACH (name, names) {
        numbers[name->id] = set->endpoints.count;
        ARRAY_PUSH(set->endpoints, name->text);
    }
    if (too_many) {
        ARRAY_PUSH(set->endpoints, "(other)");
    }
    for (size_t instance = 0; instance < set->instance_count; instance++) {
        ARRAY_EACH (request, set->instances[instance]) {
            request->endpoint = (uint32_t)numbers[request->endpoint];
        }
    }
    ARRAY_FREE(names);
    free(numbers);
}

static void name_latency_source(struct request_set *set, note_list *warnings)
{
    size_t total = 0;
    size_t with_caller = 0;
    for (size_t instance = 0; instance < set->instance_count; instance++) {
        ARRAY_EACH (request, set->instances[instance]) {
            total++;
            with_caller += request->has_caller;
        }
    }
    if (total > 0) {
        set->latency = 2 * with_caller >= total ? LATENCY_CALLER : LATENCY_SERVER;
    }
    if (with_caller > 0 && with_caller < total) {
        notes_add(warnings,
                  "%zu of %zu requests have no caller's span, so their recorded latency leaves "
                  "out the wait before the handler.",
                  total - with_caller, total);
    }
}

bool requests_gather(struct request_set *set, const struct profile *profile,
                     const struct activity *activities, const char *service, note_list *warnings,
                     struct error *error)
{
    *set = (struct request_set){
        .instance_count = profile->timelines.count,
        .instances = NEW(request_list, profile->timelines.count),
    };
    if (profile->spans.spans.count == 0) {
        return true;
    }
    struct ownership ownership = {0};
    if (!ownership_find(&ownership, profile, activities, service, warnings, error)) {
        free(ownership.instance);
        return false;
    }
    set->service = dictionary_string(&profile->dictionary, ownership.service);
    list_requests(set, profile, activities, ownership.instance, warnings);
    free(ownership.instance);

    for (size_t instance = 0; instance < set->instance_count; instance++) {
        ARRAY_SORT(set->instances[instance], compare_requests);
        int64_t skew = skew_find(&profile->timelines.items[instance], &activities[instance],
                                 &set->instances[instance]);
        correct_skew(&set->instances[instance], skew, warnings);
        set_streams_apart(&set->instances[instance], profile, activities[instance].length,
                          warnings);
    }
    number_endpoints(set, &profile->dictionary, warnings);
    name_latency_source(set, warnings);
    return true;
}

void requests_free(struct request_set *set)
{
    for (size_t instance = 0; instance < set->instance_count; instance++) {
        ARRAY_FREE(set->instances[instance]);
    }
    free(set->instances);
    ARRAY_FREE(set->endpoints);
}
