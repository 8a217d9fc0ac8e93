#include "range/fleet/verdict.h"

static char *copy_text(const char *text)
{
    return text != NULL ? memory_format("%s", text) : NULL;
}

static note_list copy_notes(const note_list *notes)
{
    note_list copy = {0};
    ARRAY_EACH (note, *notes) {
        ARRAY_PUSH(copy, copy_text(*note));
    }
    return copy;
}

struct fleet_verdict fleet_verdict_of(const struct forecast *forecast)
{
    const struct advice *advice = &forecast->advice;
    struct fleet_verdict verdict = {
        .is_advised = advice->given,
        .reason = copy_text(advice->reason),
        .provisioning = advice->provisioning,
        .present_cores = forecast->recorded.cores,
        .confidence = confidence_judge(forecast),
        .warnings = copy_notes(&forecast->warnings),
    };
    if (!advice->given) {
        return verdict;
    }
    size_t endpoint = advice->binding.endpoint;
    const struct recorded_endpoint *measured = &forecast->recorded.endpoints.items[endpoint];
    // Both are replayed, or the replay's own error would pass for a cost, or hide one.
    const struct latency *today = &forecast->baseline.endpoints[endpoint].latency;
    const struct latency *then =
        &forecast->candidates.items[advice->candidate].endpoints[endpoint].latency;
    verdict.limit_cores = advice->limit_cores;
    verdict.request_cores = advice->request_cores;
    verdict.saved_cores = advice->saved_cores;
    verdict.traffic = forecast->options.traffic;
    verdict.endpoint = copy_text(measured->name);
    verdict.p99_today = today->value[STATISTIC_P99];
    verdict.p99_then = then->value[STATISTIC_P99];
    verdict.p99_then_high = then->high[STATISTIC_P99];
    return verdict;
}

struct fleet_verdict fleet_verdict_copy(const struct fleet_verdict *verdict)
{
    struct fleet_verdict copy = *verdict;
    copy.reason = copy_text(verdict->reason);
    copy.endpoint = copy_text(verdict->endpoint);
    copy.confidence.reasons = copy_notes(&verdict->confidence.reasons);
    copy.warnings = copy_notes(&verdict->warnings);
    return copy;
}

void fleet_verdict_free(struct fleet_verdict *verdict)
{
    free(verdict->reason);
    free(verdict->endpoint);
    notes_free(&verdict->confidence.reasons);
    notes_free(&verdict->warnings);
    *verdict = (struct fleet_verdict){0};
}
