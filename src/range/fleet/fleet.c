#include "range/fleet/fleet.h"

#include <string.h>
#include <unistd.h>

#include "forecast/advice/advice.h"
#include "range/fleet/share.h"

#define PAUSE (100 * MILLISECOND) // between looks at what other servers are doing

// A service on its way to a verdict. While it waits for another server, this is all that it holds.
struct errand {
    size_t place; // among the fleet's services
    struct fleet_claim claim;
    enum task_state state;
};

struct census {
    struct fleet *fleet;
    struct store *store;
    const struct fleet_request *request;
    bool *is_goal_used;
    struct fleet_share share;
    ARRAY(struct errand) deferred;
};

static bool has_endpoint(const struct profile *profile, const struct goal *goal)
{
    ARRAY_EACH (span, profile->spans.spans) {
        if (span_is_request(span) &&
            goal_covers(goal, dictionary_string(&profile->dictionary, span->name))) {
            return true;
        }
    }
    return false;
}

// A goal that names an endpoint is for the services that have it.
static void take_goals(const struct census *census, const struct profile *profile,
                       struct forecast_options *options)
{
    const struct forecast_options *asked = &census->request->question->options;
    for (size_t index = 0; index < asked->goals.count; index++) {
        const struct goal *goal = &asked->goals.items[index];
        if (goal->endpoint_length == 0 || has_endpoint(profile, goal)) {
            ARRAY_PUSH(options->goals, *goal);
            census->is_goal_used[index] = true;
        }
    }
}

static bool judge_service(struct census *census, struct errand *errand, struct range_forecast *work,
                          struct forecast_question *question, struct error *error)
{
    if (!range_forecast_read(work, false, error)) {
        return false;
    }
    take_goals(census, work->profile, &question->options);
    struct fleet_verdict *verdict = &census->fleet->services.items[errand->place].verdict;
    errand->state = fleet_share_claim(&census->share, &errand->claim, fleet_key_of(work), verdict);
    if (errand->state == TASK_OURS) {
        if (!range_forecast_run(work, error)) {
            return false;
        }
        *verdict = fleet_verdict_of(work->forecast);
        fleet_share_finish(&census->share, &errand->claim, verdict);
    }
    return true;
}

// Only a fault that lies in the service's own data is a reason. Any other fails the fleet.
static bool take_as_reason(struct fleet *fleet, struct fleet_service *service,
                           const struct error *error)
{
    if (error->kind != ERROR_INPUT && error->kind != ERROR_TOO_LARGE) {
        return false;
    }
    service->verdict.reason = memory_format("%s. %s", error->cause, error->remedy);
    if (error->kind == ERROR_TOO_LARGE) {
        notes_add(&fleet->warnings, "Some services are not sized: %s.", error->cause);
    }
    return true;
}

// Reads the service, and gives it a verdict unless another server is at that.
static bool size_service(struct census *census, struct errand *errand, struct error *error)
{
    const struct fleet_request *request = census->request;
    struct fleet_service *service = &census->fleet->services.items[errand->place];
    struct forecast_question question = *request->question;
    memset(&question.options.goals, 0, sizeof question.options.goals);
    question.selector = selector_copy(&request->question->selector);
    selector_remove(&question.selector, LABEL_SERVICE);
    // The fleet reports the progress, a service at a time.
    struct progress quiet = {.cancelled =
                                 request->progress != NULL ? request->progress->cancelled : NULL};
    struct range_forecast work = {0};
    bool good =
        selector_add(&question.selector, LABEL_SERVICE, MATCH_EQUAL, service->name, error) &&
        range_forecast_survey(&work, census->store, &question, &quiet, error) &&
        (request->is_usage_only || judge_service(census, errand, &work, &question, error));
    fleet_share_release(&census->share, &errand->claim);
    good = good || take_as_reason(census->fleet, service, error);
    ARRAY_EACH (warning, work.warnings) {
        notes_add(&census->fleet->warnings, "%s", *warning);
    }
    free(service->select);
    service->select = selector_format(&question.selector);
    range_usage_free(&service->usage);
    service->usage = work.survey.usage;
    work.survey.usage = (struct range_usage){0};
    range_forecast_free(&work);
    selector_free(&question.selector);
    ARRAY_FREE(question.options.goals);
    return good && progress_check(request->progress, error);
}

static bool add_service(struct census *census, const char *name, struct error *error)
{
    struct errand errand = {.place = census->fleet->services.count, .state = TASK_OURS};
    ARRAY_PUSH(census->fleet->services, (struct fleet_service){.name = memory_format("%s", name)});
    bool good = size_service(census, &errand, error);
    if (errand.state == TASK_THEIRS) {
        ARRAY_PUSH(census->deferred, errand);
    }
    return good;
}

// Where the other server gave up or died, the service is read again.
static bool revisit_deferred(struct census *census, struct error *error)
{
    size_t kept = 0;
    ARRAY_EACH (errand, census->deferred) {
        struct fleet_verdict *verdict = &census->fleet->services.items[errand->place].verdict;
        errand->state =
            fleet_share_claim(&census->share, &errand->claim, errand->claim.key, verdict);
        if (errand->state == TASK_OURS && !size_service(census, errand, error)) {
            return false;
        }
        if (errand->state == TASK_THEIRS) {
            census->deferred.items[kept++] = *errand;
        }
    }
    census->deferred.count = kept;
    return true;
}

static bool await_deferred(struct census *census, struct error *error)
{
    bool good = revisit_deferred(census, error);
    while (good && census->deferred.count > 0) {
        usleep(PAUSE / MICROSECOND);
        good = progress_check(census->request->progress, error) && revisit_deferred(census, error);
    }
    return good;
}

static int compare_services(const void *left, const void *right)
{
    const struct fleet_service *a = left;
    const struct fleet_service *b = right;
    if (a->verdict.is_advised != b->verdict.is_advised) {
        return ORDER(b->verdict.is_advised, a->verdict.is_advised);
    }
    int order = ORDER(b->verdict.saved_cores, a->verdict.saved_cores);
    order = order != 0 ? order
                       : ORDER(b->usage.mean_cores * b->usage.mean_replicas,
                               a->usage.mean_cores * a->usage.mean_replicas);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static void sum_up(const struct census *census)
{
    struct fleet *fleet = census->fleet;
    ARRAY_SORT(fleet->services, compare_services);
    ARRAY_EACH (service, fleet->services) {
        fleet->saved_cores += MAXIMUM(service->verdict.saved_cores, 0);
        fleet->needed_cores += MAXIMUM(-service->verdict.saved_cores, 0);
    }
    const struct forecast_options *options = &census->request->question->options;
    for (size_t index = 0; !fleet->is_usage_only && index < options->goals.count; index++) {
        const struct goal *goal = &options->goals.items[index];
        if (!census->is_goal_used[index] && goal->endpoint_length > 0) {
            notes_add(&fleet->warnings, "The goal '%.200s' names no endpoint that was replayed.",
                      goal->text);
        }
    }
}

bool fleet_make(struct fleet *fleet, struct store *store, const struct fleet_request *request,
                struct error *error)
{
    const struct forecast_question *question = request->question;
    *fleet = (struct fleet){
        .select = selector_format(&question->selector),
        .range = question->range,
        .is_usage_only = request->is_usage_only,
        .price = question->options.price,
    };
    struct store_read read = {
        .range = question->range, .progress = request->progress, .warnings = &fleet->warnings};
    struct scope scope;
    bool good = scope_find(&scope, store, &question->selector, read, error);
    struct intern_table names = {0};
    ARRAY_EACH (series, scope.series) {
        intern_add_text(&names, labels_get(&series->labels, LABEL_SERVICE));
    }
    scope_free(&scope);

    struct census census = {
        .fleet = fleet,
        .store = store,
        .request = request,
        .is_goal_used = NEW(bool, question->options.goals.count),
        .share = {.store = store, .cache = request->cache, .progress = request->progress},
    };
    for (uint32_t index = 0; good && index < names.entries.count; index++) {
        progress_report(request->progress, "Sizing the services",
                        (double)index / (double)names.entries.count);
        good = add_service(&census, intern_text(&names, index), error);
    }
    good = good && await_deferred(&census, error);
    sum_up(&census);
    ARRAY_FREE(census.deferred);
    free(census.is_goal_used);
    intern_free(&names);
    return good;
}

void fleet_free(struct fleet *fleet)
{
    ARRAY_EACH (service, fleet->services) {
        free(service->name);
        free(service->select);
        range_usage_free(&service->usage);
        fleet_verdict_free(&service->verdict);
    }
    ARRAY_FREE(fleet->services);
    free(fleet->select);
    notes_free(&fleet->warnings);
}

double fleet_monthly_cost(const struct fleet *fleet, double cores)
{
    return cores * fleet->price * HOURS_PER_MONTH;
}
