#include "cli/upload/upload_sender.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/random.h"
#include "base/units.h"
#include "server/ingest/upload.h"

#define FIRST_WAIT (250 * MILLISECOND)
#define LONGEST_WAIT (15 * SECOND)

// The request owns the value.
static void add_parameter(struct http_request *request, const char *name, const char *value)
{
    ARRAY_PUSH(request->parameters, (struct http_header){name, value});
}

static void add_seconds(struct http_request *request, const char *name, int64_t time)
{
    add_parameter(request, name,
                  memory_format("%" PRId64 ".%09" PRId64, time / SECOND, time % SECOND));
}

static struct http_request make_request(const struct upload_sender *sender,
                                        const struct upload_body *body)
{
    struct http_request request = {.method = "POST", .path = UPLOAD_PATH, .body = body->bytes};
    ARRAY_PUSH(request.headers, (struct http_header){"Content-Type", "application/octet-stream"});
    add_parameter(&request, "service", memory_format("%s", sender->service));
    add_parameter(&request, "file", memory_format("%s", body->file));
    // A later label replaces an earlier one.
    if (body->instance != NULL && body->instance[0] != '\0') {
        add_parameter(&request, "label", memory_format(LABEL_INSTANCE "=%s", body->instance));
    }
    ARRAY_EACH (pair, *sender->labels) {
        add_parameter(&request, "label", memory_format("%s=%s", pair->name, pair->value));
    }
    if (body->digest != NULL) {
        add_parameter(&request, "digest", memory_format("%s", body->digest));
    }
    if (body->dating.has_start) {
        add_seconds(&request, "time", body->dating.interval.start);
    }
    if (body->dating.has_end) {
        add_seconds(&request, "end", body->dating.interval.end);
    }
    if (body->dating.length > 0) {
        add_seconds(&request, "duration", body->dating.length);
    }
    return request;
}

static bool read_reply(struct upload_sender *sender, const struct http_response *response,
                       struct error *error)
{
    struct text text = bytes_text(response->body);
    json_t *document = json_loadb(text.start, text.size, 0, NULL);
    json_t *warnings = NULL;
    json_t *uploads = NULL;
    json_int_t stored = 0;
    json_int_t repeats = 0;
    bool is_ours = json_unpack(document, "{s:o,s:o,s:I,s:I}", "warnings", &warnings, "uploads",
                               &uploads, "stored", &stored, "repeats", &repeats) == 0 &&
                   json_array_extend(sender->uploads, uploads) == 0;
    for (size_t index = 0; index < json_array_size(warnings); index++) {
        const char *warning = json_string_value(json_array_get(warnings, index));
        notes_add(&sender->warnings, "%s", warning != NULL ? warning : "");
    }
    sender->stored += stored;
    sender->repeats += repeats;
    json_decref(document);
    return is_ours || api_refuse_reply(sender->client, "it doesn't say what was stored", error);
}

// Senders that were refused together must not all come back together.
static int64_t choose_wait(int64_t step, int64_t asked)
{
    struct random random = {(uint64_t)calendar_now() ^ (uint64_t)getpid()};
    return MAXIMUM(asked, step / 2) + (int64_t)random_below(&random, step / 2);
}

static bool send_patiently(struct upload_sender *sender, const struct http_request *request,
                           struct error *error)
{
    int64_t waited = 0;
    for (int64_t step = FIRST_WAIT;; step = MINIMUM(2 * step, LONGEST_WAIT)) {
        struct http_response response = {0};
        bool success = api_call(sender->client, request, &response, error) &&
                       read_reply(sender, &response, error);
        ARRAY_FREE(response.body);
        bool is_busy =
            response.status == HTTP_TOO_MANY_REQUESTS || response.status == HTTP_UNAVAILABLE;
        int64_t wait = choose_wait(step, MINIMUM(response.retry_after, sender->patience));
        waited += wait;
        if (!is_busy || waited > sender->patience) {
            return success;
        }
        progress_report(sender->progress, "Waiting for the server", -1);
        nanosleep(&(struct timespec){wait / SECOND, wait % SECOND}, NULL);
    }
}

bool upload_send(struct upload_sender *sender, const struct upload_body *body, struct error *error)
{
    struct http_request request = make_request(sender, body);
    bool success = send_patiently(sender, &request, error);
    ARRAY_EACH (parameter, request.parameters) {
        free((char *)parameter->value);
    }
    ARRAY_FREE(request.parameters);
    ARRAY_FREE(request.headers);
    return success;
}
