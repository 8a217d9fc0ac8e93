#include "forecast/advice/cautions.h"

#include "forecast/advice/misfit.h"

#define SHORT_SECONDS 60
#define NOTABLE_STRANGERS 0.2 // of the CPU time
#define PARTS 10              // of a recording, in which start-up is looked for

static void check_amount(struct forecast *forecast, const struct instance_set *instances)
{
    const struct recorded *recorded = &forecast->recorded;
    const struct range_facts *range = forecast->options.range;
    double seconds = recorded->seconds / (double)(range != NULL ? 1 : instances->count);
    if (seconds < SHORT_SECONDS && range != NULL && !range->is_whole) {
        notes_add(&forecast->warnings,
                  "Only %.3g s of timelines come near the peak, so its p99 rests on few bursts.",
                  seconds);
    } else if (seconds < SHORT_SECONDS) {
        notes_add(
            &forecast->warnings,
            "The recording is short (%.3g s), so its p99 rests on few bursts. Record for some "
            "minutes at the daily peak before you cut.",
            seconds);
    }
    size_t thin = 0;
    const struct recorded_endpoint *thinnest = NULL;
    ARRAY_EACH (endpoint, recorded->endpoints) {
        thin += endpoint->requests < FEWEST_FOR_P99;
        thinnest =
            thinnest == NULL || endpoint->requests < thinnest->requests ? endpoint : thinnest;
    }
    if (thin > 0) {
        notes_add(&forecast->warnings,
                  "%zu %s too few requests for a p99, which needs %d: '%.100s' has %zu. "
                  "Record for longer, or sample more traces.",
                  thin, thin == 1 ? "endpoint has" : "endpoints have", FEWEST_FOR_P99,
                  thinnest->name, thinnest->requests);
    }
}

// Loading, compiling and filling caches show as work outside requests that never comes back.
static bool covers_start_up(const struct instance *instance)
{
    const struct study *study = &instance->study;
    struct interval first = instance->timeline->recorded.items[0];
    int64_t length = (first.end - first.start) / PARTS + 1;
    double parts[PARTS] = {0};
    ARRAY_EACH (chore, study->chores) {
        int64_t since = MAXIMUM(chore->time - first.start, 0);
        int64_t until = since + study->shapes.items[chore->first_step].length;
        for (int64_t part = since / length; part < PARTS && part * length < until; part++) {
            parts[part] +=
                (double)(MINIMUM(until, (part + 1) * length) - MAXIMUM(since, part * length));
        }
    }
    double later = 0;
    for (size_t part = 2; part < PARTS; part++) {
        later = MAXIMUM(later, parts[part]);
    }
    return instance->timeline->saw_launch ||
           (parts[0] > 2 * later && parts[0] > 0.05 * (double)instance->activity->cpu);
}

// The share of CPU time in processes that have no part in any request.
static double strangers_share(const struct instance *instance)
{
    const struct thread *threads = instance->timeline->threads.items;
    struct intern_table involved = {0};
    for (size_t thread = 0; thread < instance->activity->track_count; thread++) {
        if (instance->study.roles[thread] != ROLE_BACKGROUND) {
            intern_add(&involved, &threads[thread].pid, sizeof threads->pid);
        }
    }
    double cpu = 0;
    for (size_t thread = 0; involved.entries.count > 0 && thread < instance->activity->track_count;
         thread++) {
        if (intern_find(&involved, &threads[thread].pid, sizeof threads->pid) == NO_ID) {
            cpu += (double)instance->activity->tracks[thread].cpu;
        }
    }
    intern_free(&involved);
    return cpu / (double)instance->activity->cpu;
}

static void check_instance(struct forecast *forecast, const struct instance_set *instances,
                           const struct instance *instance)
{
    note_list *warnings = &forecast->warnings;
    const char *file =
        dictionary_string(&instances->profile->dictionary, instance->timeline->source);
    if (instance->study.warm_up_cpu > 0) {
        notes_add(warnings,
                  "%s covers warm-up: a JIT compiler used %.2g s of CPU time early on, and then "
                  "stopped. %s",
                  file, (double)instance->study.warm_up_cpu / SECOND,
                  forecast->options.restart
                      ? "That work is replayed, since the service will restart."
                      : "That work is left out, as a running service won't repeat it; --restart "
                        "keeps it.");
    } else if (covers_start_up(instance)) {
        notes_add(
            warnings,
            "%s seems to cover start-up or warm-up, whose work is replayed with the rest. Record a "
            "service that has settled, and size its start-up apart.",
            file);
    }
    if (instance->study.stolen_share > 0) {
        notes_add(warnings,
                  "In %s, threads were on a CPU for %.0f%% longer than the cgroup counted, as when "
                  "a hypervisor takes time. The replay uses the cgroup's count.",
                  file, 100 * instance->study.stolen_share / (1 - instance->study.stolen_share));
    }
    if (instance->timeline->cpus == 0) {
        notes_add(warnings,
                  "%s doesn't say how many CPUs there were, so the %d seen active at once are "
                  "taken. Give --recorded-cpus.",
                  file, instance->activity->cpus);
    }
    if (!instance->activity->scheduler) {
        notes_add(
            warnings,
            "There are no scheduler events, so CPU time is estimated from samples. For a closer "
            "forecast, use 'corecast record', or perf with --switch-events.");
    }
    double strangers = strangers_share(instance);
    if (strangers > NOTABLE_STRANGERS) {
        notes_add(warnings,
                  "%.0f%% of the CPU time in %s is in processes that serve no request, and counts "
                  "against the limit. If they are not the service's, pick its own with --pid.",
                  100 * strangers, file);
    }
    if (instance->study.gaps.count > 0) {
        notes_add(warnings,
                  "For %.1f s of %s, handlers worked but there are no spans. The requests there "
                  "are estimated. Export spans for the whole recording.",
                  (double)intervals_length(&instance->study.gaps) / SECOND, file);
    }
    if (instance->study.visits.count == 0 && forecast->recorded.requests > 0) {
        notes_add(warnings, "No span belongs to %s, so it adds nothing to the latencies.", file);
    }
    if (instance->study.clump == WHOLE_BACKLOG) {
        notes_add(warnings,
                  "Nearly every request in %s found the service busy, and then nothing shows how "
                  "long the queue was. The interval and the goals allow for the longest. Collect "
                  "callers' spans, or the proxy's log.",
                  file);
    } else if (instance->study.clump > 1) {
        notes_add(warnings,
                  "Requests in %s seem to come in clumps of about %zu. Nothing shows whether each "
                  "comes at once or bit by bit, so the interval and the goals cover both. Collect "
                  "callers' spans, or the proxy's log.",
                  file, instance->study.clump);
    }
    if (study_is_sparse(&instance->study)) {
        notes_add(
            warnings,
            "Much of the handlers' CPU time lies outside all spans, so traces seem to be sampled. "
            "The missing requests are estimated.");
    }
}

void cautions_raise(struct forecast *forecast, const struct instance_set *instances)
{
    check_amount(forecast, instances);
    for (size_t index = 0; index < instances->count; index++) {
        check_instance(forecast, instances, &instances->items[index]);
    }
    if (forecast->evidence.latency == LATENCY_SERVER) {
        notes_add(
            &forecast->warnings,
            "There are no callers' spans, so the recorded latency leaves out the wait before the "
            "handler. The forecast estimates that wait, and includes it.");
    }
    if (forecast->evidence.latency == LATENCY_SERVER && !forecast->evidence.scheduler) {
        notes_add(&forecast->warnings,
                  "With neither callers' spans nor scheduler events, nothing shows how requests "
                  "queue. The forecast can be far too hopeful, above all for an event loop. Verify "
                  "it before you cut.");
    }
    if (forecast->fit.poor && !forecast->advice.is_doubted) {
        char *explanation = misfit_explain(instances);
        notes_add(&forecast->warnings,
                  "The replay fits poorly: at the recorded size it is %.0f%% off. Intervals widen "
                  "with the change. %s",
                  100 * forecast->fit.error, explanation);
        free(explanation);
    }
    if (forecast->options.callers > 0 && forecast->recorded.requests == 0) {
        notes_add(&forecast->warnings,
                  "Without spans there are no callers, so --callers does nothing.");
    }
}
