#include "forecast/verification.h"

#include <math.h>
#include <string.h>

#define TAIL_SHARE 0.05 // of real runs that lie above a 90% interval
#define SLACK_MS 1.0    // the jitter of timers and wake-ups, which no limit explains
#define LEAST_MS 0.001
#define LEAST_REQUESTS 5
#define FULL_USE 0.95 // of the limit
#define ROOMY_USE 0.9
#define IMPOSSIBLE_USE 1.05
#define SIZE_TOLERANCE 0.01
#define TRAFFIC_TOLERANCE 1.2
#define COST_TOLERANCE 1.25
#define MIX_TOLERANCE 0.1

void claim_free(struct claim *claim)
{
    ARRAY_EACH (endpoint, claim->endpoints) {
        free(endpoint->name);
    }
    ARRAY_FREE(claim->endpoints);
    free(claim->service);
    *claim = (struct claim){0};
}

void verification_free(struct verification *verification)
{
    ARRAY_FREE(verification->endpoints);
    notes_free(&verification->warnings);
}

size_t verification_count(const struct verification *verification, enum outcome outcome)
{
    size_t count = 0;
    ARRAY_EACH (check, verification->endpoints) {
        count += check->outcome == outcome;
    }
    return count;
}

static const struct claimed_endpoint *find_claimed(const struct claim *claim, const char *name)
{
    ARRAY_EACH (endpoint, claim->endpoints) {
        if (strcmp(endpoint->name, name) == 0) {
            return endpoint;
        }
    }
    return NULL;
}

// How many standard deviations leave this share of a normal distribution above them.
static double deviations_for(double tail)
{
    double low = 0;
    double high = 10;
    for (int step = 0; step < 50; step++) {
        double middle = (low + high) / 2;
        if (erfc(middle / M_SQRT2) / 2 > tail) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

// The highest percentile that isn't simply the slowest request.
static enum statistic statistic_for(size_t requests)
{
    if (requests >= FEWEST_FOR_P99) {
        return STATISTIC_P99;
    }
    return requests >= 20 ? STATISTIC_P95 : STATISTIC_P50;
}

static double log_ratio(double larger, double smaller)
{
    return fmax(log(fmax(larger, LEAST_MS) / fmax(smaller, LEAST_MS)), 0);
}

// Latency errs by factors, so spreads are logarithms. The forecast's interval is for a run as long
// as its own recording; a shorter run adds that part of its own spread which length would remove.
static void judge(struct endpoint_check *check, const struct claimed_endpoint *claimed,
                  double widening)
{
    enum statistic statistic = statistic_for(check->requests);
    double forecast = check->forecast.value[statistic];
    double measured = check->measured.value[statistic];
    double shortfall = fmax(1 - (double)check->requests / claimed->requests, 0);
    double spread = hypot(log_ratio(check->forecast.high[statistic], forecast),
                          log_ratio(measured, check->measured.low[statistic]) * sqrt(shortfall));
    check->statistic = statistic;
    check->allowed_ms = fmax(forecast, LEAST_MS) * exp(spread * widening) + SLACK_MS;
    if (check->requests < LEAST_REQUESTS) {
        check->outcome = OUTCOME_TOO_FEW;
    } else if (measured > check->allowed_ms) {
        check->outcome = OUTCOME_TOO_HOPEFUL;
    } else if (measured < check->forecast.low[statistic] - SLACK_MS) {
        check->outcome = OUTCOME_TOO_CAUTIOUS;
    }
}

static void judge_endpoints(struct verification *verification)
{
    const struct claim *claim = verification->claim;
    const struct forecast *measurement = verification->measurement;
    size_t judged = 0;
    for (size_t index = 0; index < measurement->recorded.endpoints.count; index++) {
        const struct recorded_endpoint *endpoint = &measurement->recorded.endpoints.items[index];
        const struct claimed_endpoint *claimed = find_claimed(claim, endpoint->name);
        const struct latency *latency = &measurement->baseline.endpoints[index].latency;
        if (claimed != NULL && latency->known) {
            ARRAY_PUSH(verification->endpoints, (struct endpoint_check){
                                                    .name = endpoint->name,
                                                    .requests = endpoint->requests,
                                                    .forecast = claimed->latency,
                                                    .measured = *latency,
                                                });
            judged += endpoint->requests >= LEAST_REQUESTS;
        }
    }
    // Of many endpoints, one is likely to pass its interval by chance (Bonferroni).
    double widening =
        deviations_for(TAIL_SHARE / (double)MAXIMUM(judged, 1)) / deviations_for(TAIL_SHARE);
    ARRAY_EACH (check, verification->endpoints) {
        judge(check, find_claimed(claim, check->name), widening);
    }
}

static bool was_measured(const struct verification *verification, const char *name)
{
    ARRAY_EACH (check, verification->endpoints) {
        if (strcmp(check->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void warn_of_names(note_list *warnings, const char *what, const char *first, size_t count)
{
    if (count == 1) {
        notes_add(warnings, "%s, so not checked: %s.", what, first);
    } else if (count > 1) {
        notes_add(warnings, "%s, so not checked: %s and %zu more.", what, first, count - 1);
    }
}

static void warn_of_unmatched(struct verification *verification)
{
    const char *name = NULL;
    size_t count = 0;
    ARRAY_EACH (claimed, verification->claim->endpoints) {
        if (!was_measured(verification, claimed->name) && count++ == 0) {
            name = claimed->name;
        }
    }
    warn_of_names(&verification->warnings, "In the forecast but never requested", name, count);
    count = 0;
    ARRAY_EACH (endpoint, verification->measurement->recorded.endpoints) {
        if (find_claimed(verification->claim, endpoint->name) == NULL && count++ == 0) {
            name = endpoint->name;
        }
    }
    warn_of_names(&verification->warnings, "Requested but not in the forecast", name, count);
}

static bool differs(double ratio, double tolerance)
{
    return ratio > tolerance || ratio < 1 / tolerance;
}

static void warn_of_traffic(struct verification *verification)
{
    const struct claim *claim = verification->claim;
    const struct recorded *recorded = &verification->measurement->recorded;
    double requests = (double)recorded->requests;
    double chance = 1 / sqrt(requests);
    if (differs(verification->rate / claim->rate, TRAFFIC_TOLERANCE + chance)) {
        notes_add(&verification->warnings,
                  "The traffic differs: %.1f requests a second, where the forecast is for %.1f. "
                  "Send the same load, or forecast again with --traffic scaled by %.2f.",
                  verification->rate, claim->rate, verification->rate / claim->rate);
    }

    double claimed_requests = 0;
    ARRAY_EACH (claimed, claim->endpoints) {
        claimed_requests += claimed->requests;
    }
    double shared_mix = 0;
    double cpu = 0;
    double claimed_cpu = 0;
    ARRAY_EACH (endpoint, recorded->endpoints) {
        const struct claimed_endpoint *claimed = find_claimed(claim, endpoint->name);
        if (claimed != NULL) {
            shared_mix += fmin(endpoint->requests / requests, claimed->requests / claimed_requests);
            cpu += endpoint->requests * endpoint->cpu_ms;
            claimed_cpu += endpoint->requests * claimed->cpu_ms;
        }
    }
    if (1 - shared_mix > MIX_TOLERANCE + chance * sqrt((double)recorded->endpoints.count) / 2) {
        notes_add(&verification->warnings,
                  "The mix differs: %.0f%% of requests went to other endpoints than the forecast "
                  "assumes. Send the same load, or forecast from a recording of this one.",
                  100 * (1 - shared_mix));
    }
    if (claimed_cpu > 0 && differs(cpu / claimed_cpu, COST_TOLERANCE + chance)) {
        notes_add(&verification->warnings,
                  "Requests took %.2f times the CPU time that the forecast assumes. The code, the "
                  "data or the machine may have changed, or the service may not have warmed up.",
                  cpu / claimed_cpu);
    }
}

static void warn_of_limit(struct verification *verification)
{
    bool limit_known = verification->limit_known;
    const struct claim *claim = verification->claim;
    const struct recorded *recorded = &verification->measurement->recorded;
    bool same_size = fabs(recorded->cores / claim->cores - 1) < SIZE_TOLERANCE;
    bool same_kind = recorded->limited == (claim->limit_kind == LIMIT_QUOTA);
    if (!limit_known) {
        notes_add(&verification->warnings,
                  "The recording doesn't say what limit was in force, so it is taken to be %g "
                  "cores. `corecast record` keeps the limit.",
                  claim->cores);
    } else if (!same_size || !same_kind) {
        notes_add(&verification->warnings,
                  "The recording's limit isn't the forecast's %s of %g cores: it had %s %g %s. "
                  "The verdict says little about that size.",
                  claim->limit_kind == LIMIT_QUOTA ? "quota" : "cpuset", claim->cores,
                  recorded->limited ? "a quota of" : "no quota, and", recorded->cores,
                  recorded->limited ? "cores" : "CPUs");
    }
    if (!limit_known && recorded->mean_cores > claim->cores * IMPOSSIBLE_USE) {
        notes_add(&verification->warnings,
                  "The service used %.2f cores on average, so a limit of %g wasn't in force.",
                  recorded->mean_cores, claim->cores);
    }
}

// A service that had more room than the size would bear out any forecast for it.
static bool check_limit_was_tried(const struct verification *verification, struct error *error)
{
    bool limit_known = verification->limit_known;
    const struct recorded *recorded = &verification->measurement->recorded;
    double cores = verification->claim->cores;
    double had = recorded->cpus > 0 ? fmin(recorded->cores, recorded->cpus) : recorded->cores;
    bool had_more = limit_known ? had > cores * (1 + SIZE_TOLERANCE)
                                : recorded->mean_cores > cores * IMPOSSIBLE_USE;
    const char *remedy =
        "Record the service once the limit is in force, or have verify apply it with --load.";
    if (!had_more && recorded->refuted) {
        return error_set(error, remedy,
                         "the recording has bursts that a quota of %g cores would have stopped, so "
                         "there is no verdict",
                         cores);
    }
    return !had_more ||
           error_set(error, remedy, "the service %s %.3g cores, so there is no verdict on %g",
                     limit_known ? "had" : "used", limit_known ? had : recorded->mean_cores, cores);
}

static void warn_of_other_cause(struct verification *verification)
{
    if (!verification->holds && verification->throttling_known &&
        verification->measurement->baseline.throttled_share == 0) {
        notes_add(&verification->warnings,
                  "The quota never throttled the service, so something else slowed it. Look for "
                  "other work on the machine, the load included, or a slower dependency.");
    }
}

static void warn_of_source(struct verification *verification)
{
    enum latency_source claimed = verification->claim->source;
    enum latency_source measured = verification->measurement->evidence.latency;
    if (claimed != measured) {
        notes_add(&verification->warnings,
                  "The %s has callers' latency, and the %s only handlers', with an estimate of "
                  "the wait before them. Collect callers' spans both times to compare like with "
                  "like.",
                  claimed == LATENCY_CALLER ? "forecast" : "measurement",
                  claimed == LATENCY_CALLER ? "measurement" : "forecast");
    } else if (measured == LATENCY_SERVER) {
        notes_add(&verification->warnings,
                  "There are no callers' spans, so measured latency is the handlers' with an "
                  "estimate of the wait before them.");
    }
}

bool verification_make(struct verification *verification, const struct claim *claim,
                       const struct forecast *measurement, bool limit_known, struct error *error)
{
    const struct recorded *recorded = &measurement->recorded;
    *verification = (struct verification){
        .claim = claim,
        .measurement = measurement,
        .limit_known = limit_known,
        .throttling_known = limit_known && recorded->limited,
        .rate = (double)recorded->requests / recorded->seconds,
    };
    ARRAY_EACH (warning, measurement->warnings) {
        notes_add(&verification->warnings, "%s", *warning);
    }
    if (recorded->requests == 0) {
        return error_set(error,
                         "Give --spans a file of the service's spans from the same time, or have "
                         "it export them over OTLP while it is recorded.",
                         "no request was measured, so there is no verdict");
    }
    judge_endpoints(verification);
    warn_of_unmatched(verification);
    if (verification_count(verification, OUTCOME_TOO_FEW) == verification->endpoints.count) {
        return error_set(error, "Check that this is the same service, and send it more requests.",
                         "no endpoint of the forecast had %d requests, so there is no verdict",
                         LEAST_REQUESTS);
    }
    warn_of_traffic(verification);
    warn_of_limit(verification);
    warn_of_source(verification);

    // Callers that wait for their replies can use up a limit, but can't build a backlog.
    double use = recorded->mean_cores / (limit_known ? recorded->cores : claim->cores);
    verification->overloaded =
        !claim->closed_loop && use >= FULL_USE && (limit_known || use <= IMPOSSIBLE_USE);
    verification->unforeseen = verification->overloaded && !claim->overloaded &&
                               claim->mean_cores < ROOMY_USE * claim->cores;
    // A backlog grows with the length of the run, so a forecast of one sets no bound on latency.
    if (claim->overloaded) {
        ARRAY_EACH (check, verification->endpoints) {
            check->allowed_ms = INFINITY;
            if (check->outcome == OUTCOME_TOO_HOPEFUL) {
                check->outcome = OUTCOME_AS_FORECAST;
            }
        }
    }
    verification->holds =
        !verification->unforeseen && verification_count(verification, OUTCOME_TOO_HOPEFUL) == 0;
    warn_of_other_cause(verification);
    return !verification->holds || check_limit_was_tried(verification, error);
}
