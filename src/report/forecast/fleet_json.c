// The fleet's JSON, and its CSV, which holds the same values.
#include "report/document.h"
#include "report/forecast/fleet.h"
#include "report/forecast/names.h"
#include "report/forecast/range.h"
#include "report/text/escape.h"

static json_t *money_json(const struct fleet *fleet, double cores)
{
    return document_number_if(fleet->price > 0, fleet_monthly_cost(fleet, cores));
}

static json_t *recommendation_json(const struct fleet *fleet, const struct fleet_verdict *verdict)
{
    if (!verdict->is_advised) {
        return json_null();
    }
    json_t *object = json_object();
    document_set(object, "request_cores", document_number(verdict->request_cores));
    document_set(object, "limit_cores", document_number(verdict->limit_cores));
    document_set(object, "saved_cores", document_number(verdict->saved_cores));
    document_set(object, "saved_per_month", money_json(fleet, verdict->saved_cores));
    document_set(object, "traffic", document_number(verdict->traffic));
    return object;
}

static json_t *latency_cost_json(const struct fleet_verdict *verdict)
{
    if (!verdict->is_advised) {
        return json_null();
    }
    json_t *object = json_object();
    document_set(object, "endpoint", json_text(verdict->endpoint));
    document_set(object, "p99_today_ms", document_number(verdict->p99_today));
    document_set(object, "p99_ms", document_number(verdict->p99_then));
    document_set(object, "p99_high_ms", document_number(verdict->p99_then_high));
    return object;
}

static json_t *service_json(const struct fleet *fleet, const struct fleet_service *service)
{
    const struct fleet_verdict *verdict = &service->verdict;
    double present = fleet_present_cores(service);
    json_t *object = json_object();
    document_set(object, "name", json_text(service->name));
    document_set(object, "select", json_text(service->select));
    document_set(object, "cores", document_number_if(present > 0, present));
    document_set(object, "limited",
                 present > 0 ? json_boolean(service->usage.size.quota > 0) : json_null());
    document_set(object, "provisioning", json_text(provisioning_name(verdict->provisioning)));
    document_set(object, "recommendation", recommendation_json(fleet, verdict));
    document_set(object, "no_recommendation_reason", json_text(verdict->reason));
    document_set(object, "latency_cost", latency_cost_json(verdict));
    document_set(object, "confidence", confidence_json(&verdict->confidence));
    document_set(object, "warnings", document_notes(&verdict->warnings));
    range_usage_set(object, &service->usage);
    return object;
}

void report_fleet_json(FILE *out, const struct fleet *fleet)
{
    json_t *services = json_array();
    ARRAY_EACH (service, fleet->services) {
        json_array_append_new(services, service_json(fleet, service));
    }
    bool sized = !fleet->is_usage_only;
    json_t *document = document_new(&fleet->warnings);
    document_set(document, "select", json_text(fleet->select));
    document_set(document, "from", document_time(fleet->range.start));
    document_set(document, "to", document_time(fleet->range.end));
    document_set(document, "usage_only", json_boolean(!sized));
    document_set(document, "saved_cores", document_number_if(sized, fleet->saved_cores));
    document_set(document, "saved_per_month",
                 sized ? money_json(fleet, fleet->saved_cores) : json_null());
    document_set(document, "needed_cores", document_number_if(sized, fleet->needed_cores));
    document_set(document, "services", services);
    document_write(out, document);
}

static const struct column {
    const char *heading;
    const char *key;
    const char *inner_key; // or NULL
} columns[] = {
    {"service", "name", NULL},
    {"replicas", "replicas", NULL},
    {"mean_replicas", "mean_replicas", NULL},
    {"mean_cores", "mean_cores", NULL},
    {"peak_cores", "peak_cores", NULL},
    {"peak_time", "peak", "from"},
    {"present_cores", "cores", NULL},
    {"limited", "limited", NULL},
    {"limit_cores", "recommendation", "limit_cores"},
    {"request_cores", "recommendation", "request_cores"},
    {"saved_cores", "recommendation", "saved_cores"},
    {"saved_per_month", "recommendation", "saved_per_month"},
    {"endpoint", "latency_cost", "endpoint"},
    {"p99_today_ms", "latency_cost", "p99_today_ms"},
    {"p99_ms", "latency_cost", "p99_ms"},
    {"confidence", "confidence", "level"},
    {"confidence_reasons", "confidence", "reasons"},
    {"no_recommendation_reason", "no_recommendation_reason", NULL},
};

static void write_sentences(FILE *out, const json_t *sentences)
{
    struct memory_stream stream;
    memory_stream_open(&stream);
    for (size_t index = 0; index < json_array_size(sentences); index++) {
        fprintf(stream.out, "%s%s", index > 0 ? " " : "",
                json_string_value(json_array_get(sentences, index)));
    }
    char *text = memory_stream_close(&stream);
    escape_write_csv(out, text);
    free(text);
}

static void write_cell(FILE *out, const json_t *value)
{
    if (json_is_string(value)) {
        escape_write_csv(out, json_string_value(value));
    } else if (json_is_array(value)) {
        write_sentences(out, value);
    } else if (json_is_number(value)) {
        fprintf(out, "%.15g", json_number_value(value));
    } else if (json_is_boolean(value)) {
        fputs(json_is_true(value) ? "true" : "false", out);
    }
}

void report_fleet_csv(FILE *out, const struct fleet *fleet)
{
    for (size_t index = 0; index < COUNT_OF(columns); index++) {
        fprintf(out, "%s%s", columns[index].heading, index + 1 < COUNT_OF(columns) ? "," : "\r\n");
    }
    ARRAY_EACH (service, fleet->services) {
        json_t *row = service_json(fleet, service);
        for (size_t index = 0; index < COUNT_OF(columns); index++) {
            const struct column *column = &columns[index];
            const json_t *value = json_object_get(row, column->key);
            write_cell(out, column->inner_key != NULL ? json_object_get(value, column->inner_key)
                                                      : value);
            fputs(index + 1 < COUNT_OF(columns) ? "," : "\r\n", out);
        }
        json_decref(row);
    }
}
