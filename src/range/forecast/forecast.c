#include "range/forecast/forecast.h"

#include <string.h>

#include "forecast/forecast.h"
#include "forecast/period.h"
#include "range/forecast/facts.h"

bool forecast_question_apply(const struct forecast_question *question, struct profile *profile,
                             struct error *error)
{
    ARRAY_EACH (timeline, profile->timelines) {
        timeline->cpus = question->cpus > 0 ? question->cpus : timeline->cpus;
    }
    return question->pids.count == 0 ||
           profile_keep_processes(profile, question->pids.items, question->pids.count, error);
}

// A limit holds for all of an instance's work, so no part of it can be picked by samples' labels.
static bool check_series(const struct range_forecast *work, const struct series *series,
                         struct error *error)
{
    const char *service = labels_get(&series->labels, LABEL_SERVICE);
    if (strcmp(service, work->facts.service) != 0) {
        return error_set(error,
                         "Name one, as in --select '{service_name=\"shop\"}'. 'corecast fleet' "
                         "sizes them all.",
                         "the selector picks several services, such as '%.200s' and '%.200s'",
                         work->facts.service, service);
    }
    ARRAY_EACH (term, work->question->selector.terms) {
        bool matches = false;
        if (!selector_term_matches(term, labels_get(&series->labels, term->name), &matches,
                                   error)) {
            return false;
        }
        if (!matches) {
            return error_set(error, "Select by labels such as service_name, instance and version.",
                             "'%.200s' is a label of samples, and a forecast needs all of them",
                             term->name);
        }
    }
    return true;
}

static bool refuse_range(const struct range_forecast *work, const char *lack, const char *remedy,
                         struct error *error)
{
    return error_set(error, remedy, "%.300s has %s in this range", work->facts.select, lack);
}

bool range_forecast_survey(struct range_forecast *work, struct store *store,
                           const struct forecast_question *question,
                           const struct progress *progress, struct error *error)
{
    *work = (struct range_forecast){.question = question,
                                    .facts.select = selector_format(&question->selector)};
    for (size_t index = 0; question->spans != NULL && index < question->spans->warnings.count;
         index++) {
        notes_add(&work->warnings, "%s", question->spans->warnings.items[index]);
    }
    progress_report(progress, "Finding the peak", -1);
    struct store_read read = {
        .range = question->range, .progress = progress, .warnings = &work->warnings};
    if (!scope_find(&work->scope, store, &question->selector, read, error)) {
        return false;
    }
    if (work->scope.series.count == 0) {
        return scope_explain_empty(&work->scope, error);
    }
    work->facts.service =
        memory_format("%s", labels_get(&work->scope.series.items[0].labels, LABEL_SERVICE));
    ARRAY_EACH (series, work->scope.series) {
        if (!check_series(work, series, error)) {
            return false;
        }
    }
    if (!survey_make(&work->survey, &work->scope, error)) {
        return false;
    }
    struct cpu_size *size = &work->survey.usage.size;
    size->cpus = question->cpus > 0 ? question->cpus : size->cpus;
    if (question->options.recorded_quota > 0) {
        size->quota = quota_of_cores(question->options.recorded_quota);
    }
    work->facts.usage = work->survey.usage;
    return work->facts.usage.watched_seconds > 0 ||
           refuse_range(work, "no CPU profiles",
                        "Run 'corecast agent' on the service's hosts, or upload a recording.",
                        error);
}

// Chooses and reads, in place of any earlier choice.
static bool read_choice(struct range_forecast *work, double traffic, struct error *error)
{
    forecast_free(work->forecast);
    work->forecast = NULL;
    profile_free(work->profile);
    work->profile = profile_new();
    range_facts_clear(&work->facts);

    struct window_choice choice = {0};
    bool good = window_reader_choose(&work->reader, &choice, error) &&
                window_reader_read(&work->reader, &choice, work->profile, error) &&
                forecast_question_apply(work->question, work->profile, error);
    if (good) {
        range_facts_describe(&work->facts, &work->reader, &choice, traffic);
    }
    ARRAY_EACH (warning, work->warnings) {
        notes_add(&work->profile->warnings, "%s", *warning);
    }
    ARRAY_FREE(choice.windows);
    return good;
}

// Leaves only the windows with scheduler events and spans, if there are any.
static bool keep_scheduler_windows(window_list *windows)
{
    size_t kept = 0;
    ARRAY_EACH (window, *windows) {
        if (window->has_scheduler && window->has_spans) {
            windows->items[kept++] = *window;
        }
    }
    windows->count = kept > 0 ? kept : windows->count;
    return kept > 0;
}

bool range_forecast_read(struct range_forecast *work, bool as_it_is, struct error *error)
{
    const struct forecast_question *question = work->question;
    if (!window_reader_open(&work->reader, &work->scope, &work->survey, question->spans, as_it_is,
                            error)) {
        return false;
    }
    if (work->reader.windows.count == 0) {
        return refuse_range(work, "sums, but no timelines,",
                            "A forecast needs the time of each sample. Run 'corecast agent' on the "
                            "service's hosts, or upload a recording from 'corecast record'.",
                            error);
    }
    ARRAY_EACH (window, work->reader.windows) {
        window->size.cpus = question->cpus > 0 ? question->cpus : window->size.cpus;
        if (question->options.recorded_quota > 0) {
            window->size.quota = work->facts.usage.size.quota;
        }
    }
    return read_choice(work, as_it_is ? 1 : question->options.traffic, error);
}

static bool run_choice(struct range_forecast *work, struct error *error)
{
    struct forecast_options options = work->question->options;
    options.range = &work->facts;
    work->forecast = forecast_run(work->profile, &options, work->scope.read.progress, error);
    return work->forecast != NULL;
}

bool range_forecast_run(struct range_forecast *work, struct error *error)
{
    bool good = run_choice(work, error);
    // Samples are taken for being nearer to the peak, but some services can't be sized from them.
    bool is_doubtful = good ? work->forecast->advice.is_doubted && !work->facts.misses_peak
                            : error->kind == ERROR_INPUT;
    if (!is_doubtful || work->facts.has_scheduler ||
        !keep_scheduler_windows(&work->reader.windows)) {
        return good;
    }
    return read_choice(work, work->question->options.traffic, error) && run_choice(work, error);
}

bool range_forecast_make(struct range_forecast *work, struct store *store,
                         const struct forecast_question *question, const struct progress *progress,
                         struct error *error)
{
    return range_forecast_survey(work, store, question, progress, error) &&
           range_forecast_read(work, false, error) && range_forecast_run(work, error);
}

void range_forecast_free(struct range_forecast *work)
{
    forecast_free(work->forecast);
    profile_free(work->profile);
    range_facts_clear(&work->facts);
    free(work->facts.service);
    free(work->facts.select);
    window_reader_free(&work->reader);
    survey_free(&work->survey);
    scope_free(&work->scope);
    notes_free(&work->warnings);
}
