#include "agent/sender.h"

#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#include "agent/backlog.h"
#include "base/calendar.h"
#include "base/random.h"
#include "base/thread.h"
#include "base/units.h"

#define MOST_DOUBLINGS 6
#define LONGEST_ASKED_PAUSE (600 * SECOND)
#define MOST_STRIKES 5
#define LONGEST_QUOTE 300

enum {
    STATUS_NO_TOKEN = 401,
    STATUS_WRONG_TOKEN = 403,
    STATUS_UNPROCESSABLE = 422,
    STATUS_SERVER_FAULT = 500,
};

struct sender {
    struct sender_options options;
    pthread_t thread;

    pthread_mutex_t lock; // for all the rest
    pthread_cond_t changed;
    struct backlog backlog;
    struct sender_counts counts;
    bool stopping;
    bool stopped;

    uint64_t cursor;   // the number to try next
    unsigned failures; // in a row
    int64_t next_try;
    struct random random;
    int failure_status; // that was last logged; -1 if none has been since a success
    struct log_limit failure_log;
    struct log_limit refusal_log;
};

// What came of one request. Its status is 0 when no reply came.
struct attempt {
    struct http_response response;
    struct error error;
};

static void piece_post(struct http_client *client, const struct backlog_piece *piece,
                       struct attempt *attempt)
{
    struct http_request request = {.method = "POST", .path = "/api/v1/upload", .body = piece->body};
    ARRAY_PUSH(request.headers, (struct http_header){"Content-Type", "application/octet-stream"});
    note_list pairs = {0};
    ARRAY_EACH (label, piece->labels) {
        if (strcmp(label->name, LABEL_SERVICE) == 0) {
            ARRAY_PUSH(request.parameters, (struct http_header){"service", label->value});
        } else {
            ARRAY_PUSH(pairs, memory_format("%s=%s", label->name, label->value));
            ARRAY_PUSH(request.parameters, (struct http_header){"label", ARRAY_LAST(pairs)});
        }
    }
    if (!http_client_send(client, &request, &attempt->response, &attempt->error)) {
        attempt->response.status = 0;
    }
    notes_free(&pairs);
    ARRAY_FREE(request.parameters);
    ARRAY_FREE(request.headers);
}

// Our own server explains itself in JSON. Of anything else, the first line is quoted.
static char *reply_quote(const struct http_response *response)
{
    struct text body = bytes_text(response->body);
    json_t *document = json_loadb(body.start, body.size, 0, NULL);
    const char *cause =
        json_string_value(json_object_get(json_object_get(document, "error"), "cause"));
    struct text line = text_trim(cause != NULL ? text_of(cause) : body);
    int size = (int)MINIMUM(text_find(line, "\n"), LONGEST_QUOTE);
    char *quote =
        memory_format("%d%s%.*s", response->status, size > 0 ? ", " : "", size, line.start);
    json_decref(document);
    return quote;
}

static void failure_tell(struct sender *sender, const struct attempt *attempt)
{
    int status = attempt->response.status;
    if (status != sender->failure_status) {
        sender->failure_log = (struct log_limit){0};
    }
    sender->failure_status = status;
    if (!log_is_due(&sender->failure_log)) {
        return;
    }
    const char *server = http_client_name(sender->options.client);
    char *quote = reply_quote(&attempt->response);
    char *cause = NULL;
    if (status == 0) {
        cause = memory_format("%s.", attempt->error.cause);
    } else if (status == STATUS_NO_TOKEN || status == STATUS_WRONG_TOKEN) {
        cause = memory_format("%s doesn't let this agent write (%s). Start it with a token for "
                              "writing, in --token-file or CORECAST_TOKEN.",
                              server, quote);
    } else if (status == HTTP_TOO_MANY_REQUESTS || status >= STATUS_SERVER_FAULT) {
        cause = memory_format("%s can't take pieces now (%s).", server, quote);
    } else {
        cause = memory_format("%s doesn't take uploads (%s). Check --server.", server, quote);
    }
    log_line(sender->options.log, "warning: %s Pieces are kept, and %zu wait.", cause,
             sender->backlog.entries.count);
    free(cause);
    free(quote);
}

// Agents that failed together must not all come back together.
static void failure_take(struct sender *sender, const struct attempt *attempt)
{
    int64_t pause = sender->options.first_pause << MINIMUM(sender->failures, MOST_DOUBLINGS);
    int64_t asked = CLAMP(attempt->response.retry_after, 0, LONGEST_ASKED_PAUSE);
    int64_t jitter = (int64_t)(random_unit(&sender->random) * (double)pause / 2);
    sender->next_try = calendar_monotonic() + MAXIMUM(pause / 2, asked) + jitter;
    sender->failures++;
    failure_tell(sender, attempt);
}

static void refusal_take(struct sender *sender, const struct backlog_piece *piece,
                         const struct attempt *attempt)
{
    sender->counts.refused++;
    if (log_is_due(&sender->refusal_log)) {
        char *quote = reply_quote(&attempt->response);
        log_line(sender->options.log,
                 "warning: the server refused a piece of %s (%s). Such pieces are dropped: %" PRIu64
                 " so far.",
                 labels_get(&piece->labels, LABEL_SERVICE), quote, sender->counts.refused);
        free(quote);
    }
}

static void success_take(struct sender *sender)
{
    sender->counts.sent++;
    sender->failures = 0;
    if (sender->failure_status >= 0) {
        log_line(sender->options.log, "%s takes pieces again.",
                 http_client_name(sender->options.client));
    }
    sender->failure_status = -1;
}

// A piece that the server fails on, again and again while it takes others, is the fault itself.
static bool strike_is_last(struct sender *sender, uint64_t number)
{
    struct backlog_entry *entry = backlog_find(&sender->backlog, number);
    if (entry == NULL || entry->number != number) {
        return false;
    }
    entry->strikes += entry->strikes == 0 || entry->sent_before < sender->counts.sent;
    entry->sent_before = sender->counts.sent;
    sender->cursor = number + 1;
    return entry->strikes >= MOST_STRIKES;
}

// False if the piece is to be tried again.
static bool attempt_settle(struct sender *sender, uint64_t number,
                           const struct backlog_piece *piece, const struct attempt *attempt)
{
    int status = attempt->response.status;
    if (status == HTTP_OK) {
        success_take(sender);
    } else if (status == HTTP_BAD_REQUEST || status == HTTP_TOO_LARGE ||
               status == HTTP_UNSUPPORTED_TYPE || status == STATUS_UNPROCESSABLE ||
               (status == STATUS_SERVER_FAULT && strike_is_last(sender, number))) {
        refusal_take(sender, piece, attempt);
    } else {
        failure_take(sender, attempt);
        return false;
    }
    backlog_remove(&sender->backlog, number);
    return true;
}

// It lets go of the lock meanwhile. False after a failure.
static bool next_send(struct sender *sender)
{
    const struct backlog_entry *entry = backlog_find(&sender->backlog, sender->cursor);
    uint64_t number = entry != NULL ? entry->number : sender->backlog.entries.items[0].number;
    sender->cursor = number;
    struct backlog_piece piece;
    if (!backlog_read(&sender->backlog, number, &piece)) {
        return true;
    }
    struct attempt attempt = {0};
    pthread_mutex_unlock(&sender->lock);
    piece_post(sender->options.client, &piece, &attempt);
    pthread_mutex_lock(&sender->lock);
    bool settled = attempt_settle(sender, number, &piece, &attempt);
    ARRAY_FREE(attempt.response.body);
    backlog_piece_free(&piece);
    return settled;
}

static bool change_await(struct sender *sender, int64_t deadline)
{
    struct timespec until = {deadline / SECOND, deadline % SECOND};
    return pthread_cond_timedwait(&sender->changed, &sender->lock, &until) == 0;
}

static void *sender_run(void *context)
{
    struct sender *sender = context;
    pthread_mutex_lock(&sender->lock);
    while (!sender->stopping) {
        if (sender->backlog.entries.count == 0) {
            pthread_cond_wait(&sender->changed, &sender->lock);
        } else if (calendar_monotonic() < sender->next_try) {
            change_await(sender, sender->next_try);
        } else {
            next_send(sender);
        }
    }
    // A server that has asked for a pause still gets it.
    bool may_try = sender->failure_status <= 0 || calendar_monotonic() >= sender->next_try;
    while (may_try && sender->backlog.entries.count > 0) {
        may_try = next_send(sender);
    }
    sender->stopped = true;
    pthread_cond_broadcast(&sender->changed);
    pthread_mutex_unlock(&sender->lock);
    return NULL;
}

static void sender_free(struct sender *sender)
{
    backlog_close(&sender->backlog);
    pthread_cond_destroy(&sender->changed);
    pthread_mutex_destroy(&sender->lock);
    free(sender);
}

struct sender *sender_start(const struct sender_options *options, struct error *error)
{
    struct sender *sender = NEW(struct sender, 1);
    sender->options = *options;
    sender->failure_status = -1;
    sender->random.state = (uint64_t)calendar_monotonic() * (uint64_t)getpid();
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&sender->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&sender->lock, NULL);
    if (!backlog_open(&sender->backlog, options->folder, options->cap, options->log, error) ||
        !thread_start(&sender->thread, sender_run, sender, error)) {
        sender_free(sender);
        return NULL;
    }
    return sender;
}

void sender_add(struct sender *sender, const label_set *labels, struct text body)
{
    pthread_mutex_lock(&sender->lock);
    backlog_add(&sender->backlog, labels, body);
    pthread_mutex_unlock(&sender->lock);
    pthread_cond_broadcast(&sender->changed);
}

struct sender_counts sender_count(struct sender *sender)
{
    pthread_mutex_lock(&sender->lock);
    struct sender_counts counts = sender->counts;
    counts.dropped = sender->backlog.dropped;
    counts.waiting = sender->backlog.entries.count;
    pthread_mutex_unlock(&sender->lock);
    return counts;
}

struct sender_counts sender_stop(struct sender *sender, int64_t patience)
{
    if (sender == NULL) {
        return (struct sender_counts){0};
    }
    int64_t deadline = calendar_monotonic() + patience;
    pthread_mutex_lock(&sender->lock);
    sender->stopping = true;
    pthread_cond_broadcast(&sender->changed);
    while (!sender->stopped && change_await(sender, deadline)) {
    }
    pthread_mutex_unlock(&sender->lock);
    http_client_cancel(sender->options.client);
    pthread_join(sender->thread, NULL);
    struct sender_counts counts = sender_count(sender);
    sender_free(sender);
    return counts;
}
