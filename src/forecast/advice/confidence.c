#include "forecast/advice/confidence.h"

#include "forecast/restart.h"

#define HOUR_SECONDS 3600.0
#define FAIR_FIT 0.15
#define SLIGHT_LIFT 1.25

struct weakness {
    bool applies;
    enum confidence_level level; // the most that it allows
    const char *reason;
};

// A day's range always lacks a little of it.
enum confidence_level confidence_of_time(double seconds)
{
    return seconds < HOUR_SECONDS        ? CONFIDENCE_LOW
           : seconds < 22 * HOUR_SECONDS ? CONFIDENCE_MEDIUM
                                         : CONFIDENCE_HIGH;
}

static void weigh(struct confidence *confidence, const struct weakness *weaknesses, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (weaknesses[index].applies) {
            confidence->level = MINIMUM(confidence->level, weaknesses[index].level);
            notes_add(&confidence->reasons, "%s", weaknesses[index].reason);
        }
    }
}

struct confidence confidence_judge(const struct forecast *forecast)
{
    if (!forecast->advice.given) {
        return (struct confidence){CONFIDENCE_NONE, {0}};
    }
    const struct range_facts *range = forecast->options.range;
    enum confidence_level time = confidence_of_time(range->usage.alive_seconds);
    bool samples = !forecast->evidence.scheduler;
    bool no_callers = forecast->evidence.latency != LATENCY_CALLER;
    size_t requests =
        forecast->recorded.endpoints.items[forecast->advice.binding.endpoint].requests;
    char *cliff =
        restart_cliff_text(forecast, &forecast->candidates.items[forecast->advice.candidate]);
    const struct weakness weaknesses[] = {
        {forecast->fit.poor, CONFIDENCE_LOW, "The replay is over 30% off what was measured."},
        {samples && no_callers, CONFIDENCE_LOW, "Nothing shows how requests queue."},
        {range->lift > SLIGHT_LIFT, CONFIDENCE_LOW,
         "The timelines miss the peak by over 25%, and their traffic is raised to meet it."},
        {range->is_old_version, CONFIDENCE_LOW,
         "The windows are of a version that no longer runs."},
        {time == CONFIDENCE_LOW, CONFIDENCE_LOW,
         "Under an hour was watched, which may miss the daily peak."},
        {requests < FEWEST_FOR_P99, CONFIDENCE_LOW,
         "The binding endpoint has under 100 requests in the windows."},
        {range->usage.is_gone, CONFIDENCE_LOW,
         "It wasn't seen in the range's last day. If it no longer runs, nothing is saved."},
        {cliff != NULL, CONFIDENCE_MEDIUM, cliff},
        {range->usage.is_intermittent, CONFIDENCE_MEDIUM,
         "It was seen for under half of the time, and the saving takes it to run always."},
        {range->usage.has_lost_replicas, CONFIDENCE_MEDIUM,
         "Its last day had fewer replicas than before. If it stays so, size it with --replicas."},
        {range->usage.may_have_more_replicas, CONFIDENCE_MEDIUM,
         "Instances with sums only may be the recorded ones by other names, so the number of "
         "replicas is a lower bound. Give each replica one instance label."},
        {time == CONFIDENCE_MEDIUM, CONFIDENCE_MEDIUM,
         "Under a day was watched, which may miss the daily peak."},
        {range->lift > 1 && range->lift <= SLIGHT_LIFT, CONFIDENCE_MEDIUM,
         "The timelines miss the peak a little, and their traffic is raised to meet it."},
        {!forecast->fit.poor && forecast->fit.error > FAIR_FIT, CONFIDENCE_MEDIUM,
         "The replay is over 15% off what was measured."},
        {samples, CONFIDENCE_MEDIUM, "CPU time is from samples, not scheduler events."},
        {no_callers, CONFIDENCE_MEDIUM,
         "Without callers' spans, waits in the queue are estimated."},
        {range->is_young_version, CONFIDENCE_MEDIUM, "The present version is under a day old."},
        {range->is_resized, CONFIDENCE_MEDIUM, "Some windows were recorded at another size."},
    };
    struct confidence confidence = {CONFIDENCE_HIGH, {0}};
    weigh(&confidence, weaknesses, COUNT_OF(weaknesses));
    free(cliff);
    if (confidence.level == CONFIDENCE_HIGH && forecast->warnings.count > 0) {
        confidence.level = CONFIDENCE_MEDIUM;
        ARRAY_EACH (warning, forecast->warnings) {
            notes_add(&confidence.reasons, "%s", *warning);
        }
    }
    if (confidence.level == CONFIDENCE_HIGH) {
        notes_add(&confidence.reasons,
                  "A day or more was watched, its peak is replayed from scheduler events and "
                  "callers' spans, and the replay fits.");
    }
    return confidence;
}
