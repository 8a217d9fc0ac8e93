#include "forecast/ensemble/ensemble.h"

#include <math.h>

#include "base/numbers.h"
#include "base/parallel.h"

#define POOR_FIT 0.30
// The change that a size makes is taken to be off by as much as the fit is, and at least by this:
// a standard deviation of its logarithm. It is more where the evidence has gaps.
#define LEAST_MODEL_ERROR 0.10
#define MODEL_ERROR_PER_GAP 0.05
#define MODEL_ERROR_AT_CLIFF 0.15 // more, where a restart changes the collector

struct ensemble {
    const struct instance_set *instances;
    const struct forecast_options *options;
    size_t group_count;
    struct member *members[MEMBERS];
    struct statistics *today; // by member, then group
    struct statistics *found; // the same, for the size in hand
    struct statistics *eased; // the same, for less traffic with no limit; otherwise NULL
    struct finding findings[MEMBERS];
    double cores;
    double model_error;
};

static struct finding *clear_finding(struct ensemble *ensemble, size_t number,
                                     struct statistics *all)
{
    ensemble->findings[number] = (struct finding){.groups = all + number * ensemble->group_count};
    return &ensemble->findings[number];
}

static void start_member(void *context, size_t number)
{
    struct ensemble *ensemble = context;
    if (progress_is_cancelled(ensemble->instances->progress)) {
        return;
    }
    ensemble->members[number] = member_new(ensemble->instances, ensemble->options, number,
                                           clear_finding(ensemble, number, ensemble->today));
}

static void replay_member(void *context, size_t number)
{
    struct ensemble *ensemble = context;
    if (progress_is_cancelled(ensemble->instances->progress)) {
        return;
    }
    member_replay(ensemble->members[number], ensemble->cores,
                  clear_finding(ensemble, number, ensemble->found));
}

static double misfit(integer_list *replayed, integer_list *recorded, double allowance,
                     double *values)
{
    double truth[STATISTIC_COUNT];
    rank_sort(replayed->items, replayed->count);
    rank_sort(recorded->items, recorded->count);
    exact_statistics(replayed, values);
    exact_statistics(recorded, truth);
    const enum statistic judged[] = {STATISTIC_MEAN, STATISTIC_P95, STATISTIC_P99};
    size_t count = COUNT_OF(judged);
    double sum = 0;
    for (size_t index = 0; index < count; index++) {
        sum += fabs(log((values[judged[index]] + allowance) / (truth[judged[index]] + allowance)));
    }
    return sum / (double)count;
}

// The first member's speed is all but the recorded one. Endpoints weigh by their requests. The
// `allowance`, in milliseconds, is added to both sides so that the tiniest latencies don't rule.
static void measure_fit(const struct ensemble *ensemble, double allowance, struct fit *fit)
{
    integer_list all_replayed = {0};
    integer_list all_recorded = {0};
    double sum = 0;
    for (size_t endpoint = 0; endpoint + 1 < ensemble->group_count; endpoint++) {
        size_t first = all_replayed.count;
        member_fit(ensemble->members[0], endpoint, &all_replayed, &all_recorded);
        size_t count = all_replayed.count - first;
        if (count > 0) {
            integer_list replayed = {all_replayed.items + first, count, count};
            integer_list recorded = {all_recorded.items + first, count, count};
            sum += (double)count * misfit(&replayed, &recorded, allowance, fit->replayed.value);
        }
    }
    if (all_replayed.count > 0) {
        misfit(&all_replayed, &all_recorded, allowance, fit->replayed.value);
        fit->known = true;
        fit->error = expm1(sum / (double)all_replayed.count);
        fit->poor = fit->error > POOR_FIT;
        fit->replayed.known = true;
        for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
            fit->replayed.low[statistic] = fit->replayed.value[statistic];
            fit->replayed.high[statistic] = fit->replayed.value[statistic];
        }
    }
    ARRAY_FREE(all_replayed);
    ARRAY_FREE(all_recorded);
}

static double choose_model_error(const struct instance_set *instances,
                                 const struct forecast_options *options, const struct fit *fit)
{
    const struct study *study = &instances_busiest(instances)->study;
    int gaps = !study->activity->scheduler + study_is_sparse(study) +
               (instances->requests.latency != LATENCY_CALLER) +
               (instances_traffic(instances, options) != 1);
    return MAXIMUM(LEAST_MODEL_ERROR + MODEL_ERROR_PER_GAP * gaps, MINIMUM(log1p(fit->error), 1));
}

static void fill_candidate(const struct ensemble *ensemble, const struct statistics *all,
                           struct candidate *candidate)
{
    size_t endpoint_count = ensemble->group_count - 1;
    double loads[MEMBERS];
    double throttled[MEMBERS];
    for (size_t number = 0; number < MEMBERS; number++) {
        const struct finding *finding = &ensemble->findings[number];
        loads[number] = finding->load;
        throttled[number] =
            (double)finding->throttling.throttled / (double)MAXIMUM(finding->throttling.periods, 1);
    }
    candidate->overloaded = values_middle(loads, MEMBERS) > 1.001;
    candidate->throttled_share = values_middle(throttled, MEMBERS);
    candidate->endpoints = NEW(struct candidate_endpoint, endpoint_count);
    for (size_t endpoint = 0; endpoint < endpoint_count; endpoint++) {
        candidate->endpoints[endpoint].latency =
            resample_combine(all + endpoint, MEMBERS, ensemble->group_count);
    }
    if (endpoint_count > 0) {
        candidate->latency = resample_combine(all + endpoint_count, MEMBERS, ensemble->group_count);
    }
}

// Less traffic is a random part of the requests, so a rare endpoint's tail differs from today's by
// chance alone. The same part with no limit is no slower than today, and shares that chance.
static void replay_eased(struct ensemble *ensemble)
{
    for (size_t index = 0; index < ensemble->instances->count; index++) {
        const struct instance *instance = &ensemble->instances->items[index];
        ensemble->cores =
            MAXIMUM(ensemble->cores, instance_limit_today(instance, ensemble->options).cpus);
    }
    parallel_run(ensemble->options->workers, MEMBERS, replay_member, ensemble);
    ensemble->eased = ensemble->found;
    ensemble->found = NEW(struct statistics, MEMBERS * ensemble->group_count);
}

struct ensemble *ensemble_new(const struct instance_set *instances,
                              const struct forecast_options *options, struct candidate *today,
                              struct fit *fit)
{
    struct ensemble *ensemble = NEW(struct ensemble, 1);
    ensemble->instances = instances;
    ensemble->options = options;
    ensemble->group_count = instances->requests.endpoints.count + 1;
    ensemble->today = NEW(struct statistics, MEMBERS * ensemble->group_count);
    ensemble->found = NEW(struct statistics, MEMBERS * ensemble->group_count);
    parallel_run(options->workers, MEMBERS, start_member, ensemble);
    if (progress_is_cancelled(instances->progress)) {
        ensemble_free(ensemble);
        return NULL;
    }
    fill_candidate(ensemble, ensemble->today, today);
    measure_fit(ensemble, MAXIMUM(1, today->latency.value[STATISTIC_MEAN] / 2), fit);
    ensemble->model_error = choose_model_error(instances, options, fit);
    if (instances_traffic(instances, options) < instances_traffic_today(options)) {
        replay_eased(ensemble);
    }
    return ensemble;
}

void ensemble_free(struct ensemble *ensemble)
{
    for (size_t number = 0; number < MEMBERS; number++) {
        member_free(ensemble->members[number]);
    }
    free(ensemble->today);
    free(ensemble->found);
    free(ensemble->eased);
    free(ensemble);
}

// Traffic so thin that an endpoint gets no request leaves it as it is today.
static void add_model_error(struct ensemble *ensemble)
{
    double error =
        ensemble->model_error + (ensemble->findings[0].is_cliff ? MODEL_ERROR_AT_CLIFF : 0);
    for (size_t index = 0; index < MEMBERS * ensemble->group_count; index++) {
        struct statistics *found = &ensemble->found[index];
        const struct statistics *today = &ensemble->today[index];
        bool endpoint = ensemble->group_count > 1;
        *found = endpoint && found->plain[STATISTIC_MEAN] == 0 ? *today : *found;
        for (size_t resample = 0; endpoint && resample < RESAMPLES; resample++) {
            size_t draw = 3 * (index / ensemble->group_count) + 5 * resample;
            double factor = exp(error * member_deviation(draw));
            for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
                double *value = &found->resampled[statistic][resample];
                double before = today->resampled[statistic][resample];
                // A gain is scaled as a ratio, which keeps the latency above 0.
                *value = *value >= before ? before + (*value - before) * factor
                                          : before * pow(*value / before, sqrt(factor));
            }
        }
    }
}

static struct growth measure_growth(const struct ensemble *ensemble, const struct statistics *base,
                                    size_t endpoint)
{
    struct growth growth;
    double ratios[MEMBERS * RESAMPLES];
    for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        for (size_t draw = 0; draw < COUNT_OF(ratios); draw++) {
            size_t index = draw / RESAMPLES * ensemble->group_count + endpoint;
            double before = base[index].resampled[statistic][draw % RESAMPLES];
            double found = ensemble->found[index].resampled[statistic][draw % RESAMPLES];
            ratios[draw] = (found - before) / MAXIMUM(before, 1e-3);
        }
        growth.cautious[statistic] = numbers_percentile(ratios, COUNT_OF(ratios), 0.95);
    }
    return growth;
}

// Each base gives an upper bound, so the lower one holds.
static struct growth bound_growth(const struct ensemble *ensemble, size_t endpoint)
{
    struct growth growth = measure_growth(ensemble, ensemble->today, endpoint);
    if (ensemble->eased != NULL) {
        struct growth other = measure_growth(ensemble, ensemble->eased, endpoint);
        for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
            growth.cautious[statistic] =
                MINIMUM(growth.cautious[statistic], other.cautious[statistic]);
        }
    }
    return growth;
}

void ensemble_forecast(struct ensemble *ensemble, double cores, struct candidate *candidate,
                       struct growth *growths)
{
    ensemble->cores = cores;
    parallel_run(ensemble->options->workers, MEMBERS, replay_member, ensemble);
    add_model_error(ensemble);
    *candidate = (struct candidate){.cores = cores, .limit_kind = ensemble->options->limit_kind};
    fill_candidate(ensemble, ensemble->found, candidate);
    for (size_t endpoint = 0; endpoint + 1 < ensemble->group_count; endpoint++) {
        growths[endpoint] = bound_growth(ensemble, endpoint);
    }
    if (ensemble->group_count == 1) {
        candidate->added_delay = resample_combine(ensemble->found, MEMBERS, 1);
    } else if (ensemble->options->callers > 0) {
        candidate->overloaded = false; // callers that wait can't build a backlog
    }
}
