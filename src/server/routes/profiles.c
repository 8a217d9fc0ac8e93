// The analyses of profiles under /api/v1/. docs/reference/api.md describes them.
#include "server/routes/profiles.h"

bool question_read(struct question *question, const struct call *call, struct question_form form,
                   void *arguments, struct error *error)
{
    struct profile *profile = profile_new();
    *question = (struct question){
        .profile = profile,
        .reader = {call->store, call->progress, &profile->dictionary, &profile->warnings},
    };
    if (call->request->parameters.count > PARAMETER_LIMIT) {
        return error_set(error, "Join patterns with |.", "there are more than %d parameters",
                         PARAMETER_LIMIT);
    }
    ARRAY_EACH (parameter, call->request->parameters) {
        if (!flags_apply(form.flags, form.flag_count, parameter->name, parameter->value, arguments,
                         error)) {
            return false;
        }
    }
    return profile_arguments_query(arguments, form.usual_length, &question->query, error);
}

void question_close(struct question *question)
{
    profile_free(question->profile);
}

static void write_compact(FILE *out, const void *document)
{
    json_dumpf(document, out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    fputc('\n', out);
}

void question_reply(struct call *call, json_t *document)
{
    call_reply_written(call, "application/json", write_compact, document);
    json_decref(document);
}

static const struct route routes[] = {
    {"GET", "/api/v1/top", ACCESS_READ, LANE_QUERY, route_top, NULL},
    {"GET", "/api/v1/flame", ACCESS_READ, LANE_QUERY, route_flame, NULL},
    {"GET", "/api/v1/info", ACCESS_READ, LANE_QUERY, route_info, NULL},
    {"GET", "/api/v1/export", ACCESS_READ, LANE_QUERY, route_export, NULL},
    {"GET", "/api/v1/diff", ACCESS_READ, LANE_QUERY, route_diff, NULL},
    {"GET", "/api/v1/history", ACCESS_READ, LANE_QUERY, route_history, NULL},
    {"GET", "/api/v1/usage", ACCESS_READ, LANE_QUERY, route_usage, NULL},
    {"GET", "/api/v1/weights", ACCESS_READ, LANE_QUERY, route_weights, NULL},
    {"GET", "/api/v1/heatmap", ACCESS_READ, LANE_QUERY, route_heatmap, NULL},
    {"GET", "/api/v1/timeline", ACCESS_READ, LANE_QUERY, route_timeline, NULL},
    {"GET", "/api/v1/services", ACCESS_READ, LANE_QUERY, route_services, NULL},
    {"GET", "/api/v1/series", ACCESS_READ, LANE_QUERY, route_series, NULL},
    {"GET", "/api/v1/labels", ACCESS_READ, LANE_QUERY, route_labels, NULL},
    {"GET", "/api/v1/openapi.json", ACCESS_READ, LANE_QUICK, route_openapi, NULL},
};

const struct route_group profile_routes = {routes, COUNT_OF(routes)};
