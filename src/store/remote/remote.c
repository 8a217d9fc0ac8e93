#include "store/remote/remote.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "base/units.h"
#include "store/backend.h"
#include "store/remote/api_call.h"
#include "store/remote/shipment.h"

#define MOST_TRIES 4 // while the server is busy
#define LONGEST_WAIT (5 * SECOND)
#define WAIT_STEP (50 * MILLISECOND)

struct remote {
    struct store store;
    pthread_mutex_t lock; // of the client
    struct http_client *client;
};

struct answer {
    struct http_response response;
    struct node_parser *parser;
    struct node list;
    struct text bytes; // of a shipment
};

static void answer_free(struct answer *answer)
{
    ARRAY_FREE(answer->response.body);
    node_parser_free(answer->parser);
}

static bool wait_for_room(int64_t wanted, const struct progress *progress, struct error *error)
{
    for (int64_t left = CLAMP(wanted, WAIT_STEP, LONGEST_WAIT);
         left > 0 && !progress_is_cancelled(progress); left -= WAIT_STEP) {
        usleep(WAIT_STEP / MICROSECOND);
    }
    return progress_check(progress, error);
}

static bool send_request(struct remote *remote, const char *path,
                         const struct wire_request *request, struct http_response *response,
                         struct error *error)
{
    const struct progress *progress = request->read.progress;
    char *body = wire_write_request(request);
    struct http_header type = {"Content-Type", "application/json"};
    struct http_request post = {
        .method = "POST", .path = path, .headers = {&type, 1, 1}, .body = text_of(body)};
    bool success = false;
    bool may_try = progress_check(progress, error);
    for (int tries = 1; may_try; tries++) {
        ARRAY_FREE(response->body);
        pthread_mutex_lock(&remote->lock);
        http_client_watch(remote->client, progress);
        success = api_call(remote->client, &post, response, error);
        http_client_watch(remote->client, NULL);
        pthread_mutex_unlock(&remote->lock);
        may_try = !success && error->kind == ERROR_BUSY && tries < MOST_TRIES &&
                  wait_for_room(response->retry_after, progress, error);
    }
    free(body);
    return success;
}

static bool check_schema(const struct http_client *client, int64_t schema, struct error *error)
{
    if (schema <= WIRE_SCHEMA) {
        return schema == WIRE_SCHEMA || api_refuse_reply(client, "it isn't corecast's", error);
    }
    error_set(error, "Use a corecast as new as the server.",
              "%s answers in version %" PRId64 " of the store's protocol, and this corecast reads "
              "up to version %d",
              http_client_name(client), schema, WIRE_SCHEMA);
    return error_mark(error, ERROR_UNAVAILABLE);
}

static void take_warnings(const struct node *root, note_list *warnings)
{
    struct node notes = node_member(root, "warnings");
    struct node note;
    for (struct node_list items = node_items(&notes); node_list_take(&items, &note);) {
        if (warnings != NULL && note.type == NODE_STRING) {
            notes_add(warnings, "%s", note.string);
        }
    }
}

static bool open_answer(const struct http_client *client, struct answer *answer, const char *key,
                        bool is_shipment, note_list *warnings, struct error *error)
{
    struct text json = bytes_text(answer->response.body);
    answer->bytes = json;
    if (is_shipment) {
        json.size = text_find(json, "\n");
        text_take_through(&answer->bytes, "\n");
    }
    struct node root;
    answer->parser = node_parser_new();
    if (node_parse(answer->parser, json.start, json.size, &root) != NULL) {
        return api_refuse_reply(client,
                                text_starts_with(json, "{") ? "it is cut off, or damaged"
                                                            : "it isn't corecast's",
                                error);
    }
    if (!check_schema(client, node_member(&root, "schema").integer, error)) {
        return false;
    }
    answer->list = node_member(&root, key);
    if (answer->list.type != NODE_ARRAY) {
        return api_refuse_reply(client, "it isn't corecast's", error);
    }
    take_warnings(&root, warnings);
    const char *fault = is_shipment ? shipment_check(answer->bytes) : NULL;
    return fault == NULL || api_refuse_reply(client, fault, error);
}

// A plain answer has its list under the read's name, and a shipment under `shipment_key`.
// Free the answer whatever the result.
static bool ask(struct store *store, const char *name, const char *shipment_key,
                const struct wire_request *request, struct answer *answer, struct error *error)
{
    struct remote *remote = (struct remote *)store;
    char *path = memory_format(WIRE_PATH "%s", name);
    *answer = (struct answer){0};
    bool success = send_request(remote, path, request, &answer->response, error);
    free(path);
    return success &&
           open_answer(remote->client, answer, shipment_key != NULL ? shipment_key : name,
                       shipment_key != NULL, request->read.warnings, error);
}

static bool refuse_item(struct store *store, struct error *error)
{
    return api_refuse_reply(((struct remote *)store)->client, "an item lacks something", error);
}

static const char *name_of(struct store *store)
{
    return http_client_name(((struct remote *)store)->client);
}

static bool list_series(struct store *store, const struct store_read *read, const char *service,
                        series_list *list, struct error *error)
{
    struct wire_request request = {.read = *read, .service = service};
    request.read.series.count = 0;
    struct answer answer;
    bool success = ask(store, "series", NULL, &request, &answer, error) &&
                   (wire_read_series(&answer.list, list) || refuse_item(store, error));
    answer_free(&answer);
    return success;
}

static bool list_totals(struct store *store, const struct store_read *read, const char *type,
                        int64_t step, total_list *list, struct error *error)
{
    struct wire_request request = {.read = *read, .samples.type = type, .step = step};
    struct answer answer;
    bool success = ask(store, "totals", NULL, &request, &answer, error) &&
                   (wire_read_totals(&answer.list, list) || refuse_item(store, error));
    answer_free(&answer);
    return success;
}

static bool list_stretches(struct store *store, const struct store_read *read, stretch_list *list,
                           struct error *error)
{
    struct wire_request request = {.read = *read};
    struct answer answer;
    bool success = ask(store, "stretches", NULL, &request, &answer, error) &&
                   (wire_read_stretches(&answer.list, list) || refuse_item(store, error));
    answer_free(&answer);
    return success;
}

static bool stream_samples(struct store *store, const struct store_read *read,
                           const struct sample_request *samples, struct dictionary *dictionary,
                           const struct sample_sink *sink, struct error *error)
{
    struct wire_request request = {.read = *read, .samples = *samples};
    struct answer answer;
    bool success =
        ask(store, "samples", "sources", &request, &answer, error) &&
        shipment_read_samples(&answer.list, answer.bytes, name_of(store), dictionary, sink, error);
    answer_free(&answer);
    return success;
}

static bool read_profile(struct store *store, const char *name, const struct store_read *read,
                         struct profile *profile, struct error *error)
{
    struct wire_request request = {.read = *read};
    struct answer answer;
    bool success =
        ask(store, name, "timelines", &request, &answer, error) &&
        shipment_read_profile(&answer.list, answer.bytes, name_of(store), profile, error);
    answer_free(&answer);
    return success;
}

static bool read_timelines(struct store *store, const struct store_read *read,
                           struct profile *profile, struct error *error)
{
    return read_profile(store, "timelines", read, profile, error);
}

static bool read_spans(struct store *store, const struct store_read *read, struct profile *profile,
                       struct error *error)
{
    return read_profile(store, "spans", read, profile, error);
}

static bool refuse_write(struct store *store, const struct upload *uploads, size_t count,
                         struct write_result *result, struct error *error)
{
    (void)uploads;
    (void)count;
    (void)result;
    return error_set(error, "Send files with corecast upload.", "the store of %s is only read",
                     name_of(store));
}

// The server has them at /metrics.
static void list_no_metrics(struct store *store, store_metric_list *list)
{
    (void)store;
    (void)list;
}

static void close_remote(struct store *store)
{
    struct remote *remote = (struct remote *)store;
    http_client_free(remote->client);
    pthread_mutex_destroy(&remote->lock);
    free(remote);
}

struct store *remote_open(struct http_client *client)
{
    static const struct store_backend backend = {
        .write = refuse_write,
        .list_series = list_series,
        .stream_samples = stream_samples,
        .list_totals = list_totals,
        .list_stretches = list_stretches,
        .read_timelines = read_timelines,
        .read_spans = read_spans,
        .list_metrics = list_no_metrics,
        .close = close_remote,
    };
    struct remote *remote = NEW(struct remote, 1);
    *remote = (struct remote){.store = {&backend}, .client = client};
    pthread_mutex_init(&remote->lock, NULL);
    return &remote->store;
}
