// The body of a request for one of the store's reads.
#include <inttypes.h>

#include "store/remote/wire.h"

#define KEPT_LABEL_LIMIT 256
#define REMEDY "See /api/v1/openapi.json for what it takes."

static void write_options(json_t *body, const struct wire_request *request)
{
    const struct sample_request *samples = &request->samples;
    if (request->service != NULL) {
        json_object_set_new(body, "service", json_text(request->service));
    }
    if (samples->type != NULL) {
        json_object_set_new(body, "type", json_text(samples->type));
    }
    if (request->step != 0) {
        json_object_set_new(body, "step_ns", json_sprintf("%" PRId64, request->step));
    }
    if (samples->least_rate != 0) {
        json_object_set_new(body, "least_rate", json_real(samples->least_rate));
    }
    if (request->read.omits_parents) {
        json_object_set_new(body, "omit_parents", json_true());
    }
    if (samples->keeps_times) {
        json_object_set_new(body, "keep_times", json_true());
    }
    if (samples->keeps_labels) {
        json_object_set_new(body, "keep_all_labels", json_true());
    }
    if (samples->kept_labels.count > 0) {
        json_t *keys = json_array();
        ARRAY_EACH (key, samples->kept_labels) {
            json_array_append_new(keys, json_text(*key));
        }
        json_object_set_new(body, "keep_labels", keys);
    }
}

char *wire_write_request(const struct wire_request *request)
{
    json_t *body = json_object();
    json_object_set_new(body, "start_ns", json_sprintf("%" PRId64, request->read.range.start));
    json_object_set_new(body, "end_ns", json_sprintf("%" PRId64, request->read.range.end));
    if (request->read.series.count > 0) {
        json_t *ids = json_array();
        ARRAY_EACH (id, request->read.series) {
            json_array_append_new(ids, json_sprintf("%016" PRIx64, *id));
        }
        json_object_set_new(body, "series", ids);
    }
    write_options(body, request);
    struct memory_stream stream;
    wire_write_json(memory_stream_open(&stream), body);
    return memory_stream_close(&stream);
}

static bool read_start(const struct node *value, struct wire_request *request)
{
    return wire_read_integer(value, &request->read.range.start);
}

static bool read_end(const struct node *value, struct wire_request *request)
{
    return wire_read_integer(value, &request->read.range.end);
}

// An id that comes twice counts once.
static bool read_series(const struct node *value, struct wire_request *request)
{
    struct intern_table seen = {0};
    struct node item;
    bool success = value->type == NODE_ARRAY;
    request->read.series.count = 0;
    for (struct node_list items = node_items(value); success && node_list_take(&items, &item);) {
        uint64_t id = 0;
        success = wire_read_id(&item, &id);
        if (intern_add(&seen, &id, sizeof id) == request->read.series.count) {
            ARRAY_PUSH(request->read.series, id);
        }
    }
    intern_free(&seen);
    return success;
}

static bool read_service(const struct node *value, struct wire_request *request)
{
    request->service = wire_read_text(value);
    return request->service != NULL;
}

static bool read_type(const struct node *value, struct wire_request *request)
{
    request->samples.type = wire_read_text(value);
    return request->samples.type != NULL;
}

static bool read_step(const struct node *value, struct wire_request *request)
{
    return wire_read_integer(value, &request->step) && request->step >= 0;
}

static bool read_least_rate(const struct node *value, struct wire_request *request)
{
    request->samples.least_rate = value->real;
    return value->type == NODE_REAL || value->type == NODE_INTEGER;
}

static bool read_omit_parents(const struct node *value, struct wire_request *request)
{
    request->read.omits_parents = value->integer != 0;
    return value->type == NODE_BOOLEAN;
}

static bool read_keep_times(const struct node *value, struct wire_request *request)
{
    request->samples.keeps_times = value->integer != 0;
    return value->type == NODE_BOOLEAN;
}

static bool read_keep_all_labels(const struct node *value, struct wire_request *request)
{
    request->samples.keeps_labels = value->integer != 0;
    return value->type == NODE_BOOLEAN;
}

static bool read_keep_labels(const struct node *value, struct wire_request *request)
{
    struct node item;
    bool success = value->type == NODE_ARRAY && value->size <= KEPT_LABEL_LIMIT;
    request->samples.kept_labels.count = 0;
    for (struct node_list items = node_items(value); success && node_list_take(&items, &item);) {
        success = wire_read_text(&item) != NULL;
        ARRAY_PUSH(request->samples.kept_labels, item.string);
    }
    return success;
}

static const struct member {
    const char *key;
    const char *wants;
    bool (*read)(const struct node *value, struct wire_request *request);
} MEMBERS[] = {
    {"start_ns", "nanoseconds since the epoch, in decimal", read_start},
    {"end_ns", "nanoseconds since the epoch, in decimal", read_end},
    {"series", "a list of ids, each of 16 hexadecimal digits", read_series},
    {"service", "a name", read_service},
    {"type", "a name", read_type},
    {"step_ns", "nanoseconds, in decimal", read_step},
    {"least_rate", "a number", read_least_rate},
    {"omit_parents", "true or false", read_omit_parents},
    {"keep_times", "true or false", read_keep_times},
    {"keep_all_labels", "true or false", read_keep_all_labels},
    {"keep_labels", "a list of up to 256 names", read_keep_labels},
};

static bool key_is_allowed(const char *key, const char *const *keys)
{
    bool is_allowed = strcmp(key, "start_ns") == 0 || strcmp(key, "end_ns") == 0;
    for (; *keys != NULL; keys++) {
        is_allowed |= strcmp(*keys, key) == 0;
    }
    return is_allowed;
}

static bool read_member(const char *key, const struct node *value, const char *const *keys,
                        struct wire_request *request, struct error *error)
{
    for (const struct member *member = MEMBERS; member < MEMBERS + COUNT_OF(MEMBERS); member++) {
        if (strcmp(member->key, key) == 0 && key_is_allowed(key, keys)) {
            return value->type == NODE_ABSENT || member->read(value, request) ||
                   error_set(error, REMEDY, "'%s' must be %s", key, member->wants);
        }
    }
    return error_set(error, REMEDY, "this read takes no '%.60s'", key);
}

bool wire_read_request(const struct node *document, const char *const *keys,
                       struct wire_request *request, struct error *error)
{
    *request = (struct wire_request){0};
    const char *key = NULL;
    struct node value;
    for (struct node_list all = node_members(document);
         node_list_take_member(&all, &key, &value);) {
        if (!read_member(key, &value, keys, request, error)) {
            return false;
        }
    }
    if (node_member(document, "start_ns").type == NODE_ABSENT ||
        node_member(document, "end_ns").type == NODE_ABSENT) {
        return error_set(error, REMEDY, "the body must be an object with 'start_ns' and 'end_ns'");
    }
    return request->read.range.start <= request->read.range.end ||
           error_set(error, "Swap them.", "'end_ns' is before 'start_ns'");
}

void wire_request_free(struct wire_request *request)
{
    ARRAY_FREE(request->read.series);
    ARRAY_FREE(request->samples.kept_labels);
}
