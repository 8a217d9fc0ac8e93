#include "range/compare/requests.h"

#include "base/rank.h"
#include "profile/intervals.h"
#include "range/scope/span_walk.h"
#include "range/steps.h"

// A recording that began this long before the range may still reach into it.
#define LONGEST_PROFILE HOUR

// An instance, or a whole service.
struct owner {
    interval_list profiled; // merged
    bool has_spans;
};

struct counter {
    const struct excerpt *excerpt;
    const interval_list *parts;
    uint64_t *counts;
    bool by_instance;
    struct intern_table owner_ids;
    struct owner *owners;

    // Of the series that is being walked. A file of spans may have held other services' too.
    const struct owner *owner;
    const char *service;
    uint64_t named_counts[2][PART_LIMIT]; // of other names, and of its own
};

// Release it with free().
static char *owner_key(const struct series *series, bool by_instance)
{
    const char *service = labels_get(&series->labels, LABEL_SERVICE);
    return memory_format("%zu %s%s", strlen(service), service,
                         by_instance ? labels_get(&series->labels, LABEL_INSTANCE) : "");
}

static uint32_t owner_find(const struct counter *counter, const struct series *series)
{
    char *key = owner_key(series, counter->by_instance);
    uint32_t id = intern_find(&counter->owner_ids, key, strlen(key));
    free(key);
    return id;
}

static void owners_name(struct counter *counter, bool by_instance)
{
    intern_free(&counter->owner_ids);
    counter->owner_ids = (struct intern_table){0};
    counter->by_instance = by_instance;
    ARRAY_EACH (series, counter->excerpt->scope.series) {
        char *key = owner_key(series, by_instance);
        intern_add_text(&counter->owner_ids, key);
        free(key);
    }
}

static void owners_find(struct counter *counter, const struct scope *spans)
{
    owners_name(counter, true);
    size_t instances = counter->owner_ids.entries.count;
    size_t span_series = 0;
    bool shares_instance = false;
    ARRAY_EACH (series, spans->series) {
        span_series += series->has_spans;
        shares_instance |= series->has_spans && owner_find(counter, series) != NO_ID;
    }
    if (!shares_instance) {
        owners_name(counter, false);
    }
    if (!shares_instance && span_series > 0 && (instances > 1 || span_series > 1)) {
        notes_add(counter->excerpt->reader.warnings,
                  "Spans and profiles don't share the label " LABEL_INSTANCE
                  ", so a request counts if any instance was being profiled. That is right only "
                  "if all were, at the same times.");
    }
    counter->owners = NEW(struct owner, counter->owner_ids.entries.count);
}

// Timed samples are cut at the range's ends. Others count whole, if their profile starts in it.
static bool owners_fill(struct counter *counter, struct error *error)
{
    struct excerpt wider = *counter->excerpt;
    struct interval range = wider.scope.read.range;
    wider.scope.read.range.start = MAXIMUM(range.start - LONGEST_PROFILE, 0);
    total_list profiles = {0};
    bool good = profiles_list(&wider.scope, wider.type->name, &profiles, error);
    struct intern_table places = {0};
    uint32_t *owners = NEW(uint32_t, wider.scope.series.count);
    ARRAY_EACH (series, wider.scope.series) {
        owners[intern_add(&places, &series->id, sizeof series->id)] = owner_find(counter, series);
    }
    ARRAY_EACH (profile, profiles) {
        uint32_t place = intern_find(&places, &profile->series, sizeof profile->series);
        bool is_light = wider.cut.least_rate > 0 &&
                        profile_rate(profile, wider.is_snapshot) < wider.cut.least_rate;
        if (place == NO_ID || is_light) {
            continue;
        }
        struct interval ran = {profile->start, profile->start + profile->length};
        if (wider.scope.series.items[place].has_timelines) {
            ran = (struct interval){MAXIMUM(ran.start, range.start), MINIMUM(ran.end, range.end)};
        }
        if (ran.start >= range.start) {
            ARRAY_PUSH(counter->owners[owners[place]].profiled, ran);
        }
    }
    for (size_t id = 0; id < counter->owner_ids.entries.count; id++) {
        intervals_merge(&counter->owners[id].profiled, 0);
    }
    free(owners);
    intern_free(&places);
    ARRAY_FREE(profiles);
    return good;
}

static void span_count(void *context, const struct profile *profile, const struct span *span)
{
    struct counter *counter = context;
    const interval_list *profiled = &counter->owner->profiled;
    size_t rank = ARRAY_RANK(*profiled, start, span->start);
    if (!span_is_request(span) || rank == 0 || span->start >= profiled->items[rank - 1].end) {
        return;
    }
    uint32_t service = profile->spans.resources.items[span->resource].service;
    bool is_own = strcmp(dictionary_string(&profile->dictionary, service), counter->service) == 0;
    counter->named_counts[is_own][ARRAY_RANK(*counter->parts, start, span->start) - 1]++;
}

static bool series_count(struct counter *counter, const struct scope *spans,
                         const struct series *series, struct span_visitor *visitor,
                         struct error *error)
{
    uint32_t id = series->has_spans ? owner_find(counter, series) : NO_ID;
    if (id == NO_ID || counter->owners[id].profiled.count == 0) {
        return true;
    }
    struct owner *owner = &counter->owners[id];
    owner->has_spans = true;
    counter->owner = owner;
    counter->service = labels_get(&series->labels, LABEL_SERVICE);
    memset(counter->named_counts, 0, sizeof counter->named_counts);
    struct interval hull = {owner->profiled.items[0].start, ARRAY_LAST(owner->profiled).end};
    bool good = span_walk(spans, series, hull, visitor, error);
    // Spans that were uploaded under another name than their own all count.
    bool has_own = false;
    for (size_t part = 0; part < counter->parts->count; part++) {
        has_own |= counter->named_counts[true][part] > 0;
    }
    for (size_t part = 0; part < counter->parts->count; part++) {
        counter->counts[part] += counter->named_counts[has_own][part];
    }
    return good;
}

static void counter_finish(struct counter *counter)
{
    size_t with = 0;
    size_t without = 0;
    for (size_t id = 0; counter->owners != NULL && id < counter->owner_ids.entries.count; id++) {
        struct owner *owner = &counter->owners[id];
        with += owner->has_spans;
        without += !owner->has_spans && owner->profiled.count > 0;
        ARRAY_FREE(owner->profiled);
    }
    if (with > 0 && without > 0) {
        notes_add(counter->excerpt->reader.warnings,
                  "%zu of the %zu profiled %s sent no spans, so a request seems to cost more than "
                  "it does.",
                  without, with + without, counter->by_instance ? "instances" : "services");
    }
    free(counter->owners);
    intern_free(&counter->owner_ids);
}

bool requests_count(const struct excerpt *excerpt, const interval_list *parts, uint64_t *counts,
                    struct error *error)
{
    struct counter counter = {.excerpt = excerpt, .parts = parts};
    counter.counts = counts;
    struct span_visitor visitor = {span_count, &counter, COUNTED_SPAN_LIMIT, 0};
    struct selector selector;
    struct scope spans;
    bool good = excerpt_find_spans(excerpt, &selector, &spans, error);
    if (good) {
        owners_find(&counter, &spans);
        good = owners_fill(&counter, error);
    }
    ARRAY_EACH (series, spans.series) {
        good = good && series_count(&counter, &spans, series, &visitor, error);
    }
    if (good && visitor.visited > visitor.limit) {
        error_set(error, "Give a shorter range, or --base-requests and --new-requests.",
                  "there are more than %d spans to count", COUNTED_SPAN_LIMIT);
        good = error_mark(error, ERROR_TOO_LARGE);
    }
    counter_finish(&counter);
    scope_free(&spans);
    selector_free(&selector);
    return good;
}
