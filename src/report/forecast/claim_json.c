#include "report/forecast/claim_json.h"

#include <math.h>

#include "report/forecast/latency_json.h"
#include "report/forecast/names.h"
#include "report/text/figures.h"

#define MOST_ENDPOINTS 10000
#define SAME_SIZE 0.0005 // half a millicore

static const char remedy[] = "Give first the file that 'corecast forecast --json > FILE' writes.";

static double number_at(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static bool is_true_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static const json_t *candidate_find(const json_t *candidates, double cores, const char *name,
                                    struct error *error)
{
    char sizes[sizeof error->cause / 2] = "";
    for (size_t index = 0; index < json_array_size(candidates); index++) {
        const json_t *candidate = json_array_get(candidates, index);
        double size = number_at(candidate, "cores", 0);
        if (cores > 0 && fabs(size - cores) < SAME_SIZE) {
            return candidate;
        }
        size_t used = strlen(sizes);
        snprintf(sizes + used, sizeof sizes - used, "%s%g", index > 0 ? ", " : "", size);
    }
    if (cores > 0) {
        error_set(error, "Give --cores one of those, or forecast again with --cores at this size.",
                  "%s has no forecast for %s, only for %s", name, figure_cores(cores).text, sizes);
    } else {
        error_set(error, "Give --cores one of those.",
                  "%s advises no size. It has forecasts for %s", name, sizes);
    }
    return NULL;
}

static const json_t *endpoint_find(const json_t *endpoints, const char *name)
{
    for (size_t index = 0; index < json_array_size(endpoints); index++) {
        if (strcmp(text_at(json_array_get(endpoints, index), "name"), name) == 0) {
            return json_array_get(endpoints, index);
        }
    }
    return NULL;
}

static bool endpoints_read(const json_t *endpoints, const json_t *recorded, const char *name,
                           struct claim *claim, struct error *error)
{
    if (json_array_size(endpoints) > MOST_ENDPOINTS || json_array_size(recorded) > MOST_ENDPOINTS) {
        return error_set(error, remedy, "%s: it has more endpoints than any forecast", name);
    }
    for (size_t index = 0; index < json_array_size(endpoints); index++) {
        const json_t *object = json_array_get(endpoints, index);
        const json_t *latency = json_object_get(object, "latency");
        const json_t *measured = endpoint_find(recorded, text_at(object, "name"));
        if (json_is_null(latency)) {
            continue;
        }
        ARRAY_PUSH(claim->endpoints, (struct claimed_endpoint){
                                         .name = memory_format("%s", text_at(object, "name")),
                                         .requests = fmax(number_at(measured, "requests", 1), 1),
                                         .cpu_ms = number_at(measured, "cpu_ms", 0),
                                         .latency = latency_json_read(latency),
                                     });
        if (!ARRAY_LAST(claim->endpoints).latency.known) {
            return error_set(error, remedy, "%s: the latency of '%s' lacks a figure", name,
                             text_at(object, "name"));
        }
    }
    return claim->endpoints.count > 0 ||
           error_set(error, "Forecast again with the service's spans.",
                     "%s has no endpoint's latency to check", name);
}

static void scenario_read(const json_t *document, struct claim *claim)
{
    const json_t *recorded = json_object_get(document, "recorded");
    const json_t *options = json_object_get(document, "options");
    const char *source = text_at(json_object_get(document, "evidence"), "latency");
    double replicas = fmax(number_at(recorded, "replicas", 1), 1);
    double scale = number_at(options, "traffic", 1) * replicas /
                   fmax(number_at(options, "replicas", replicas), 1);
    claim->service = memory_format("%s", text_at(recorded, "service"));
    claim->restart = is_true_at(options, "restart");
    claim->closed_loop = number_at(options, "callers", 0) > 0;
    claim->source =
        strcmp(source, latency_source_name(LATENCY_CALLER)) == 0 ? LATENCY_CALLER : LATENCY_SERVER;
    claim->rate =
        scale * number_at(recorded, "requests", NAN) / number_at(recorded, "seconds", NAN);
    claim->mean_cores = scale * number_at(recorded, "mean_cores", 0);
}

static bool document_read(const json_t *document, const char *name, double cores,
                          struct claim *claim, struct error *error)
{
    const json_t *candidates = json_object_get(document, "candidates");
    double schema = number_at(document, "schema", 0);
    if (schema > 1) {
        return error_set(error, "Use the version of corecast that made it, or forecast again.",
                         "%s has schema %g, and this version reads schema 1", name, schema);
    }
    if (schema != 1 || json_array_size(candidates) == 0) {
        return error_set(error, remedy, "%s isn't a forecast: it has no %s", name,
                         schema != 1 ? "schema" : "candidates");
    }
    if (cores == 0) {
        cores = number_at(json_object_get(document, "recommendation"), "limit_cores", 0);
    }
    const json_t *candidate = candidate_find(candidates, cores, name, error);
    if (candidate == NULL) {
        return false;
    }
    const char *kind = text_at(candidate, "limit_kind");
    claim->cores = number_at(candidate, "cores", 0);
    claim->limit_kind =
        strcmp(kind, limit_kind_name(LIMIT_CPUSET)) == 0 ? LIMIT_CPUSET : LIMIT_QUOTA;
    if (strcmp(kind, limit_kind_name(claim->limit_kind)) != 0 ||
        claim->cores < FORECAST_LEAST_CORES || claim->cores > FORECAST_MOST_CORES ||
        (claim->limit_kind == LIMIT_CPUSET && claim->cores != floor(claim->cores))) {
        return error_set(error, remedy, "%s: there is no such limit as a '%s' of %g cores", name,
                         kind, claim->cores);
    }
    claim->overloaded = is_true_at(candidate, "overloaded");
    claim->meets_goals = is_true_at(candidate, "meets_goals");
    claim->throttled_share = number_at(candidate, "throttled_share", 0);
    claim->latency = latency_json_read(json_object_get(candidate, "latency"));
    scenario_read(document, claim);
    return endpoints_read(json_object_get(candidate, "endpoints"),
                          json_object_get(json_object_get(document, "recorded"), "endpoints"), name,
                          claim, error);
}

bool claim_read(const char *path, double cores, struct claim *claim, struct error *error)
{
    *claim = (struct claim){0};
    struct input *input = input_open(path, NULL, error);
    json_t *document = input == NULL ? NULL : document_load(input, "a forecast", remedy, error);
    bool good = document != NULL && document_read(document, input_name(input), cores, claim, error);
    json_decref(document);
    input_close(input);
    return good;
}
