#include "forecast/observe/ownership.h"

#include <string.h>

#include "base/random.h"
#include "base/units.h"
#include "forecast/observe/requests.h"

#define ALIGNED 0.35       // the least alignment that shows spans to be this process's
#define CLEAR_LEAD 0.15    // by which one service must beat the next
#define CONTAINER_PIDS 300 // a lower id is a container's, and says nothing against a match
#define MOST_PROBES 2000   // spans looked at for each pair

// One resource beside one timeline.
struct pairing {
    size_t spans; // that overlap the recording
    double hits;  // spans with CPU at both ends, and the same at a random time nearby
    double chance_hits;
    double cpu; // inside the spans, and nearby
    double chance_cpu;
    double duration;
    bool same_pid;
    bool unchecked; // neither ids nor activity speak for or against it
    double score;   // negative when the resource is not this instance's
};

struct matcher {
    const struct profile *profile;
    const struct activity *activities;
    struct pairing *pairings; // by resource, then timeline
    const char *wanted;
};

static struct pairing *pairing_of(const struct matcher *matcher, size_t resource, size_t timeline)
{
    return &matcher->pairings[resource * matcher->profile->timelines.count + timeline];
}

static const char *service_of(const struct matcher *matcher, size_t resource)
{
    const struct profile *profile = matcher->profile;
    return dictionary_string(&profile->dictionary,
                             profile->spans.resources.items[resource].service);
}

static bool is_served(const struct matcher *matcher, const struct span *span)
{
    return span_is_request(span) && span->start >= 0 && span->end <= LATEST_TIME &&
           (matcher->wanted == NULL ||
            strcmp(matcher->wanted, service_of(matcher, span->resource)) == 0);
}

static bool is_grouped(const struct matcher *matcher, size_t timeline, const struct span *span)
{
    const struct profile *profile = matcher->profile;
    return profile->timeline_groups.count == 0 ||
           profile->timeline_groups.items[timeline] ==
               profile->resource_groups.items[span->resource];
}

// A recording shows only from its first record to its last, and samples are far apart.
static bool overlaps(const struct matcher *matcher, size_t timeline, const struct span *span)
{
    int64_t slack = matcher->activities[timeline].scheduler ? 2 * MILLISECOND : SECOND / 2;
    const interval_list *recorded = &matcher->profile->timelines.items[timeline].recorded;
    size_t index = intervals_from(recorded, span->start - slack);
    return index < recorded->count && recorded->items[index].start - slack <= span->end;
}

// Starts may be cut to the millisecond.
static bool busy_at(const struct curve *active, int64_t time)
{
    return curve_area(active, time - 200 * MICROSECOND, time + 1200 * MICROSECOND) > 0;
}

static void probe(struct pairing *pairing, const struct curve *active, const struct span *span,
                  struct random *random)
{
    int64_t shift = 50 * MILLISECOND + (int64_t)random_below(random, 100 * MILLISECOND);
    shift = pairing->spans % 2 == 0 ? shift : -shift;
    pairing->hits += busy_at(active, span->start) && busy_at(active, span->end);
    pairing->chance_hits +=
        busy_at(active, span->start + shift) && busy_at(active, span->end + shift);
    pairing->duration += (double)(span->end - span->start);
    pairing->cpu += (double)curve_area(active, span->start, span->end);
    pairing->chance_cpu += (double)curve_area(active, span->start + shift, span->end + shift);
}

static double hit_share(const struct pairing *pairing)
{
    return pairing->hits / (double)CLAMP(pairing->spans, 1, MOST_PROBES);
}

// From 0 when the spans could be anyone's, to 1 when the CPU follows them exactly.
static double alignment(const struct pairing *pairing, bool scheduler)
{
    double by_cpu = pairing->cpu > 0 ? 1.6 * (1 - pairing->chance_cpu / pairing->cpu) : 0;
    double probes = (double)CLAMP(pairing->spans, 1, MOST_PROBES);
    double by_ends = (pairing->hits - pairing->chance_hits) / (probes - pairing->chance_hits + 1);
    by_cpu = CLAMP(by_cpu, 0, 0.8);
    return scheduler ? MAXIMUM(by_ends, by_cpu * hit_share(pairing)) : by_cpu;
}

static bool has_process(const struct timeline *timeline, int32_t pid)
{
    ARRAY_EACH (thread, timeline->threads) {
        if (pid != 0 && (thread->pid == pid || thread->tid == pid)) {
            return true;
        }
    }
    return false;
}

// Its own spans would stand out from chance, and these don't. A service that is always busy, or
// that has many requests open, can't show this.
static bool is_at_odds(const struct pairing *pairing, const struct activity *activity)
{
    bool like_chance = pairing->cpu < 1.15 * pairing->chance_cpu;
    if (activity->scheduler) {
        return hit_share(pairing) < 0.5 && pairing->cpu < 1.3 * pairing->chance_cpu;
    }
    double open = pairing->duration / (double)CLAMP(pairing->spans, 1, MOST_PROBES) *
                  (double)pairing->spans / (double)activity->length;
    return like_chance && pairing->spans >= 100 && open < 3 &&
           10 * activity->cpu < 7 * activity->length;
}

static void score_pairing(const struct matcher *matcher, size_t resource, size_t instance)
{
    struct pairing *pairing = pairing_of(matcher, resource, instance);
    pairing->score = -1;
    if (pairing->spans == 0) {
        return;
    }
    const struct span_resource *source = &matcher->profile->spans.resources.items[resource];
    const struct timeline *timeline = &matcher->profile->timelines.items[instance];
    const struct activity *activity = &matcher->activities[instance];
    double aligned = alignment(pairing, activity->scheduler);
    bool at_odds = is_at_odds(pairing, activity);
    bool same_host = source->host != 0 && source->host == timeline->host;
    bool other_host = source->host != 0 && timeline->host != 0 && !same_host;
    pairing->same_pid = has_process(timeline, source->pid) && !(other_host && at_odds);
    pairing->unchecked = !pairing->same_pid && aligned < ALIGNED;
    bool plausible = source->pid < CONTAINER_PIDS && !at_odds;
    if (!pairing->unchecked || plausible || matcher->wanted != NULL) {
        pairing->score = MAXIMUM(aligned, 0) + 2 * pairing->same_pid + 0.5 * same_host;
    }
}

static void score_pairings(const struct matcher *matcher)
{
    const struct profile *profile = matcher->profile;
    for (size_t instance = 0; instance < profile->timelines.count; instance++) {
        struct random random = {0};
        ARRAY_EACH (span, profile->spans.spans) {
            if (is_grouped(matcher, instance, span) && is_served(matcher, span) &&
                overlaps(matcher, instance, span)) {
                struct pairing *pairing = pairing_of(matcher, span->resource, instance);
                if (++pairing->spans <= MOST_PROBES) {
                    probe(pairing, &matcher->activities[instance].active, span, &random);
                }
            }
        }
        for (size_t resource = 0; resource < profile->spans.resources.count; resource++) {
            score_pairing(matcher, resource, instance);
        }
    }
}

static double best_score(const struct matcher *matcher, size_t resource)
{
    double best = -1;
    for (size_t instance = 0; instance < matcher->profile->timelines.count; instance++) {
        best = MAXIMUM(best, pairing_of(matcher, resource, instance)->score);
    }
    return best;
}

// The best-scoring resource of any service but `except`, or NO_ID.
static uint32_t best_resource(const struct matcher *matcher, uint32_t except)
{
    uint32_t best = NO_ID;
    const struct span_set *spans = &matcher->profile->spans;
    for (uint32_t resource = 0; resource < spans->resources.count; resource++) {
        double score = best_score(matcher, resource);
        if (spans->resources.items[resource].service != except && score >= 0 &&
            (best == NO_ID || score > best_score(matcher, best))) {
            best = resource;
        }
    }
    return best;
}

static bool refuse(const struct matcher *matcher, struct error *error)
{
    const struct profile *profile = matcher->profile;
    struct interval served = {INT64_MAX, INT64_MIN};
    const struct span *example = NULL;
    const struct span *overlapping = NULL;
    ARRAY_EACH (span, profile->spans.spans) {
        if (is_served(matcher, span)) {
            served = (struct interval){MINIMUM(served.start, span->start),
                                       MAXIMUM(served.end, span->end)};
            example = span;
            for (size_t instance = 0; instance < profile->timelines.count; instance++) {
                overlapping = overlaps(matcher, instance, span) ? span : overlapping;
            }
        }
    }
    if (example == NULL && matcher->wanted != NULL) {
        return error_set(error, "Give --service the service.name of the recorded process.",
                         "no SERVER or CONSUMER span is from a service named '%s'",
                         matcher->wanted);
    }
    if (example == NULL) {
        return error_set(error, "Export the recorded service's own spans, not only its callers'.",
                         "none of the %zu spans is a SERVER or CONSUMER span, so none names an "
                         "endpoint",
                         profile->spans.spans.count);
    }

    const struct timeline *timeline = &profile->timelines.items[0];
    const char *file = dictionary_string(&profile->dictionary, timeline->source);
    struct interval recorded = {timeline->recorded.items[0].start,
                                ARRAY_LAST(timeline->recorded).end};
    struct short_text times[] = {units_format_time(recorded.start), units_format_time(recorded.end),
                                 units_format_time(served.start), units_format_time(served.end)};
    if (overlapping != NULL) {
        return error_set(error,
                         "Give the spans of the process that was recorded. If these are its "
                         "spans, name the service with --service.",
                         "the spans belong to another service: those of '%.100s' (%s to %s) match "
                         "neither the processes nor the activity in %.200s (%s to %s)",
                         service_of(matcher, overlapping->resource), times[2].text, times[3].text,
                         file, times[0].text, times[1].text);
    }
    if (!timeline->wall_clock) {
        return error_set(error,
                         "Record with 'perf record -k mono' and print with 'perf script --header', "
                         "which ties the two clocks.",
                         "%.200s runs from %.3f to %.3f s on a clock with no tie to the wall "
                         "clock, and the spans run from %s to %s",
                         file, (double)recorded.start / SECOND, (double)recorded.end / SECOND,
                         times[2].text, times[3].text);
    }
    return error_set(error, "Give spans that were exported while the recording ran.",
                     "the spans (%s to %s) don't overlap the recording %.200s (%s to %s)",
                     times[2].text, times[3].text, file, times[0].text, times[1].text);
}

// Other replicas of the service have the same name. Each instance keeps the resources that its
// process ids name, or else those that line up with it, or else the likeliest one.
static void keep_own_resources(const struct matcher *matcher, size_t instance, uint32_t service,
                               note_list *warnings)
{
    const struct span_set *spans = &matcher->profile->spans;
    size_t best = 0;
    for (size_t resource = 0; resource < spans->resources.count; resource++) {
        struct pairing *pairing = pairing_of(matcher, resource, instance);
        if (spans->resources.items[resource].service != service) {
            pairing->score = -1;
        }
        best = pairing->score > pairing_of(matcher, best, instance)->score ? resource : best;
    }
    const struct pairing leader = *pairing_of(matcher, best, instance);
    for (size_t resource = 0; resource < spans->resources.count; resource++) {
        struct pairing *pairing = pairing_of(matcher, resource, instance);
        bool aligned = pairing->score >= MAXIMUM(ALIGNED, 0.75 * leader.score);
        const struct span_resource *own = &spans->resources.items[resource];
        const struct span_resource *first = &spans->resources.items[best];
        bool twin = own->host != first->host ||
                    (own->pid == first->pid && own->instance != first->instance);
        if (resource != best && !(leader.same_pid ? pairing->same_pid && !twin : aligned)) {
            pairing->score = -1;
        }
    }
    if (leader.score < 0) {
        return;
    }
    int32_t pid = spans->resources.items[best].pid;
    if (leader.unchecked) {
        notes_add(warnings,
                  "Neither process ids nor the CPU's activity confirm that the spans of '%.100s' "
                  "are this recording's. Make sure that they are.",
                  service_of(matcher, best));
    } else if (!leader.same_pid && pid != 0) {
        notes_add(warnings,
                  "The spans name process %d, which is not in the recording. They were taken to be "
                  "this service's, from inside a PID namespace.",
                  pid);
    }
    if (matcher->activities[instance].scheduler && hit_share(&leader) < 0.7) {
        notes_add(warnings,
                  "The service was on a CPU at both ends of only %.0f%% of its spans, as they were "
                  "stamped. The clocks may differ, or records may be missing.",
                  100 * hit_share(&leader));
    }
}

static void assign_spans(const struct matcher *matcher, struct ownership *ownership,
                         note_list *warnings)
{
    const struct profile *profile = matcher->profile;
    size_t left_out = 0;
    for (size_t index = 0; index < profile->spans.spans.count; index++) {
        const struct span *span = &profile->spans.spans.items[index];
        ownership->instance[index] = NO_ID;
        if (!is_served(matcher, span)) {
            continue;
        }
        double best = -1;
        for (uint32_t instance = 0; instance < profile->timelines.count; instance++) {
            double score = pairing_of(matcher, span->resource, instance)->score;
            if (score > best && overlaps(matcher, instance, span)) {
                best = score;
                ownership->instance[index] = instance;
            }
        }
        left_out += best < 0 &&
                    profile->spans.resources.items[span->resource].service == ownership->service;
    }
    // A window that is cut from a longer time always has requests beside it.
    if (left_out > 0 && profile->timeline_groups.count == 0) {
        notes_add(warnings,
                  "%zu of the service's requests came outside the recording or went to another "
                  "replica, and were left out.",
                  left_out);
    }
}

static bool choose_service(const struct matcher *matcher, uint32_t *service, struct error *error)
{
    uint32_t best = best_resource(matcher, NO_ID);
    if (best == NO_ID) {
        return refuse(matcher, error);
    }
    *service = matcher->profile->spans.resources.items[best].service;
    uint32_t rival = best_resource(matcher, *service);
    if (rival != NO_ID && best_score(matcher, best) - best_score(matcher, rival) < CLEAR_LEAD) {
        return error_set(error,
                         "Name the recorded service with --service. If the recording holds "
                         "several, pick its processes with --pid too.",
                         "the spans of both '%.200s' and '%.200s' fit the recording",
                         service_of(matcher, best), service_of(matcher, rival));
    }
    return true;
}

bool ownership_find(struct ownership *ownership, const struct profile *profile,
                    const struct activity *activities, const char *service, note_list *warnings,
                    struct error *error)
{
    struct matcher matcher = {
        .profile = profile,
        .activities = activities,
        .pairings = NEW(struct pairing, profile->spans.resources.count * profile->timelines.count),
        .wanted = service,
    };
    ownership->instance = NEW(uint32_t, profile->spans.spans.count);
    score_pairings(&matcher);
    bool chosen = choose_service(&matcher, &ownership->service, error);
    if (chosen) {
        for (size_t instance = 0; instance < profile->timelines.count; instance++) {
            keep_own_resources(&matcher, instance, ownership->service, warnings);
        }
        assign_spans(&matcher, ownership, warnings);
    }
    free(matcher.pairings);
    return chosen;
}
