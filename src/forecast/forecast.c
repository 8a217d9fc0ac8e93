#include "forecast/forecast.h"

#include <string.h>

#include "forecast/advice/advice.h"
#include "forecast/advice/cautions.h"
#include "forecast/advice/doubts.h"
#include "forecast/advice/evidence.h"
#include "forecast/advice/sizes.h"
#include "forecast/limits.h"
#include "forecast/recorded/recorded.h"
#include "forecast/restart.h"

static void fill_defaults(struct forecast *forecast, const struct forecast_options *given,
                          struct error *error)
{
    struct forecast_options *options = &forecast->options;
    *options = *given;
    options->window = given->window > 0 ? given->window : 60 * SECOND;
    options->traffic = given->traffic > 0 ? given->traffic : instances_traffic_today(given);

    memset(&options->goals, 0, sizeof options->goals);
    ARRAY_APPEND(options->goals, given->goals.items, given->goals.count);
    struct goal usual;
    if (options->goals.count == 0 && goal_parse(GOAL_DEFAULT, &usual, error)) {
        ARRAY_PUSH(options->goals, usual);
    }
}

static bool check_goals(const struct forecast_options *options, const struct request_set *requests,
                        struct error *error)
{
    ARRAY_EACH (goal, options->goals) {
        bool covered = requests->endpoints.count == 0;
        ARRAY_EACH (name, requests->endpoints) {
            covered |= goal_covers(goal, *name);
        }
        if (!covered) {
            return error_set(error,
                             "Spell the endpoint as the forecast lists it when run without --goal.",
                             "the goal '%.200s' names none of the %zu endpoints, such as '%.200s'",
                             goal->text, requests->endpoints.count, requests->endpoints.items[0]);
        }
    }
    return true;
}

// Leaves the forecast unfinished if the work is cancelled.
static void answer(struct forecast *forecast, struct instance_set *instances)
{
    progress_report(instances->progress, "Replaying", 0);
    instances_model(instances, forecast->options.workers);
    struct ensemble *ensemble =
        ensemble_new(instances, &forecast->options, &forecast->baseline, &forecast->fit);
    if (ensemble == NULL) {
        return;
    }
    sizes_judge(forecast, &forecast->baseline, NULL);
    struct goal_check *checks = sizes_try(forecast, instances, ensemble, instances->progress);
    ensemble_free(ensemble);
    advice_give(forecast, instances, checks);
    free(checks);
    restart_advise(forecast, instances);
    evidence_describe(forecast, instances);
    cautions_raise(forecast, instances);
}

// Returns a forecast with only what was measured, or NULL. Free the instances either way.
static struct forecast *begin(const struct profile *profile, const struct forecast_options *options,
                              const struct progress *progress, struct instance_set *instances,
                              struct error *error)
{
    struct forecast *forecast = NEW(struct forecast, 1);
    fill_defaults(forecast, options, error);
    for (size_t index = 0; options->range != NULL && index < options->range->warnings.count;
         index++) {
        notes_add(&forecast->warnings, "%s", options->range->warnings.items[index]);
    }
    ARRAY_EACH (warning, profile->warnings) {
        notes_add(&forecast->warnings, "%s", *warning);
    }
    bool built = instances_build(instances, profile, &forecast->options, progress,
                                 &forecast->warnings, error);
    forecast->options.replicas = options->replicas > 0 ? options->replicas : instances->replicas;
    if (!built || !check_goals(&forecast->options, &instances->requests, error) ||
        !limits_check_windows(instances, forecast->options.window, error)) {
        forecast_free(forecast);
        return NULL;
    }
    recorded_measure(&forecast->recorded, instances, &forecast->options);
    forecast->baseline.cores = forecast->recorded.cores;
    forecast->baseline.limit_kind = forecast->recorded.limited ? LIMIT_QUOTA : LIMIT_CPUSET;
    return forecast;
}

struct forecast *forecast_run(const struct profile *profile, const struct forecast_options *options,
                              const struct progress *progress, struct error *error)
{
    progress_report(progress, "Studying the recording", -1);
    struct instance_set instances;
    struct forecast *forecast = begin(profile, options, progress, &instances, error);
    bool good = forecast != NULL && limits_check_replay(&instances, &forecast->options, error);
    if (good) {
        answer(forecast, &instances);
    }
    instances_free(&instances);
    if (!progress_check(progress, error) || !good) {
        forecast_free(forecast);
        return NULL;
    }
    return forecast;
}

struct forecast *forecast_measure(const struct profile *profile,
                                  const struct forecast_options *options, struct error *error)
{
    struct instance_set instances;
    struct forecast *forecast = begin(profile, options, NULL, &instances, error);
    if (forecast != NULL) {
        recorded_as_candidate(&forecast->baseline, &instances);
        forecast->recorded.refuted = doubts_refute_quota(&instances);
        evidence_describe(forecast, &instances);
    }
    instances_free(&instances);
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    if (forecast == NULL) {
        return;
    }
    ARRAY_FREE(forecast->options.goals);
    recorded_free(&forecast->recorded);
    evidence_free(&forecast->evidence);
    free(forecast->baseline.endpoints);
    ARRAY_EACH (candidate, forecast->candidates) {
        free(candidate->endpoints);
        settings_free(&candidate->runtime.settings);
    }
    ARRAY_FREE(forecast->candidates);
    free(forecast->usage_rule.candidate.endpoints);
    settings_free(&forecast->usage_rule.candidate.runtime.settings);
    advice_free(&forecast->advice);
    notes_free(&forecast->warnings);
    free(forecast);
}
