// /api/v1/forecast and /api/v1/fleet.
#include <string.h>
#include <unistd.h>

#include "options/forecast_flags.h"
#include "report/forecast/fleet.h"
#include "report/forecast/forecast.h"
#include "server/routes/profiles.h"

#define MOST_WORKERS 4

struct parameters {
    struct forecast_flags flags;
    const char *format;
};

struct form {
    const char *name;
    const char *content_type;
    void (*write)(FILE *out, const void *result);
};

static struct fleet_cache cache = FLEET_CACHE_EMPTY;

// Threads inherit the lane's low priority, and half the CPUs are never used at all.
static int count_workers(void)
{
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return (int)CLAMP(cpus / 2, 1, MOST_WORKERS);
}

// Returns the form that is asked for, or NULL. The first is the default, and the last has no name.
static const struct form *read_parameters(const struct call *call, enum forecast_flag_set set,
                                          const struct form *forms, struct parameters *parameters,
                                          struct error *error)
{
    *parameters = (struct parameters){.format = forms[0].name};
    parameters->flags.question.options.workers = count_workers();
    struct flag_group group = forecast_flags_group(set, &parameters->flags);
    bool good =
        call->request->parameters.count <= PARAMETER_LIMIT ||
        error_set(error, "Give fewer goals.", "there are more than %d parameters", PARAMETER_LIMIT);
    ARRAY_EACH (parameter, call->request->parameters) {
        if (strcmp(parameter->name, "format") == 0) {
            parameters->format = parameter->value;
        } else {
            good = good && flags_apply(group.flags, group.count, parameter->name, parameter->value,
                                       group.target, error);
        }
    }
    if (!good || !forecast_flags_finish(&parameters->flags, true, error)) {
        return NULL;
    }
    for (const struct form *form = forms; form->name != NULL; form++) {
        if (strcmp(parameters->format, form->name) == 0) {
            return form;
        }
    }
    bool has_third = forms[2].name != NULL;
    error_set(error, "Leave it out for JSON.", "the format is %s%s%s or %s, not '%.100s'",
              forms[0].name, has_third ? ", " : "", has_third ? forms[2].name : "", forms[1].name,
              parameters->format);
    return NULL;
}

static void write_forecast_json(FILE *out, const void *forecast)
{
    report_forecast_json(out, forecast);
}

static void write_forecast_html(FILE *out, const void *forecast)
{
    report_forecast_html(out, forecast);
}

static void write_forecast_parts(FILE *out, const void *forecast)
{
    report_forecast_parts(out, forecast);
}

static bool handle_forecast(struct call *call, struct error *error)
{
    static const struct form forms[] = {{"json", "application/json", write_forecast_json},
                                        {"html", "text/html; charset=utf-8", write_forecast_html},
                                        {"parts", "application/json", write_forecast_parts},
                                        {0}};
    struct parameters parameters;
    const struct form *form = read_parameters(call, FLAGS_OF_FORECAST, forms, &parameters, error);
    struct range_forecast work = {0};
    bool good = form != NULL && range_forecast_make(&work, call->store, &parameters.flags.question,
                                                    call->progress, error);
    if (good) {
        call_reply_written(call, form->content_type, form->write, work.forecast);
    }
    range_forecast_free(&work);
    forecast_flags_free(&parameters.flags);
    return good;
}

static void write_fleet_json(FILE *out, const void *fleet)
{
    report_fleet_json(out, fleet);
}

static void write_fleet_csv(FILE *out, const void *fleet)
{
    report_fleet_csv(out, fleet);
}

static bool answer_fleet(struct call *call, bool is_usage_only, struct error *error)
{
    static const struct form forms[] = {{"json", "application/json", write_fleet_json},
                                        {"csv", "text/csv; charset=utf-8", write_fleet_csv},
                                        {0}};
    struct parameters parameters;
    const struct form *form = read_parameters(call, FLAGS_OF_FLEET, forms, &parameters, error);
    struct fleet_request request = {&parameters.flags.question, is_usage_only, &cache,
                                    call->progress};
    struct fleet fleet = {0};
    bool good = form != NULL && fleet_make(&fleet, call->store, &request, error);
    if (good) {
        call_reply_written(call, form->content_type, form->write, &fleet);
    }
    fleet_free(&fleet);
    forecast_flags_free(&parameters.flags);
    return good;
}

static bool handle_fleet(struct call *call, struct error *error)
{
    return answer_fleet(call, false, error);
}

// It has a route of its own so that it never queues behind a forecast.
static bool handle_fleet_usage(struct call *call, struct error *error)
{
    return answer_fleet(call, true, error);
}

static const struct route routes[] = {
    {"GET", "/api/v1/forecast", ACCESS_READ, LANE_FORECAST, handle_forecast, NULL},
    {"GET", "/api/v1/fleet", ACCESS_READ, LANE_FORECAST, handle_fleet, NULL},
    {"GET", "/api/v1/fleet/usage", ACCESS_READ, LANE_QUERY, handle_fleet_usage, NULL},
};

const struct route_group forecast_routes = {routes, COUNT_OF(routes)};
