#include "server/receiver/forwarder.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/units.h"
#include "base/worker.h"
#include "http/client.h"

// A request of any size is let into an empty queue.
#define QUEUE_LIMIT ((size_t)8 << 20)
#define REPLY_LIMIT ((size_t)1 << 20)
#define REQUEST_TIMEOUT (10 * SECOND)
#define FINISH_TIMEOUT (2 * SECOND)

// The sender was told that all is well, so trying again falls to us.
#define ATTEMPTS 3
#define FIRST_PAUSE (500 * MILLISECOND)

struct parcel {
    STAILQ_ENTRY(parcel) link;
    struct http_request request;
    ARRAY(char *) texts; // all that `request` points to
    size_t size;
};

struct forwarder {
    struct http_client *client;
    char via[64]; // marks what we send
    struct worker worker;

    STAILQ_HEAD(, parcel) queue; // the first stays in it while it is being sent
    size_t queued_size;
    bool finishing;
    uint64_t offered;
    uint64_t arrived;
    struct error first_fault;
};

static const char *parcel_keep(struct parcel *parcel, struct text text)
{
    char *copy = NEW(char, text.size + 1);
    memcpy(copy, text.start, text.size);
    ARRAY_PUSH(parcel->texts, copy);
    parcel->size += text.size + 8 * sizeof copy; // with the bookkeeping around it
    return copy;
}

static bool is_about_connection(const char *name)
{
    const char *const names[] = {
        "Accept-Encoding", "Connection", "Content-Length",      "Expect",           "Host",
        "HTTP2-Settings",  "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "TE",
        "Trailer",         "Upgrade",    "Transfer-Encoding",
    };
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcasecmp(name, names[index]) == 0) {
            return true;
        }
    }
    return false;
}

static struct parcel *parcel_new(const struct http_request *request, const char *via)
{
    struct parcel *parcel = NEW(struct parcel, 1);
    struct http_request *copy = &parcel->request;
    copy->method = parcel_keep(parcel, text_of(request->method));
    copy->path = parcel_keep(parcel, text_of(request->path));
    copy->body = (struct text){parcel_keep(parcel, request->body), request->body.size};
    ARRAY_EACH (header, request->headers) {
        if (!is_about_connection(header->name)) {
            const char *name = parcel_keep(parcel, text_of(header->name));
            const char *value = parcel_keep(parcel, text_of(header->value));
            ARRAY_PUSH(copy->headers, (struct http_header){name, value});
        }
    }
    ARRAY_PUSH(copy->headers, (struct http_header){"Via", via});
    return parcel;
}

static void drop_first(struct forwarder *forwarder)
{
    struct parcel *parcel = STAILQ_FIRST(&forwarder->queue);
    STAILQ_REMOVE_HEAD(&forwarder->queue, link);
    forwarder->queued_size -= parcel->size;
    ARRAY_EACH (text, parcel->texts) {
        free(*text);
    }
    ARRAY_FREE(parcel->texts);
    ARRAY_FREE(parcel->request.headers);
    free(parcel);
}

static void note_fault(struct forwarder *forwarder, const struct error *fault)
{
    if (forwarder->first_fault.cause[0] == '\0') {
        forwarder->first_fault = *fault;
    }
}

enum outcome {
    OUTCOME_ARRIVED,
    OUTCOME_REFUSED,
    OUTCOME_TRY_AGAIN,
};

static enum outcome send_once(struct http_client *client, const struct parcel *parcel,
                              struct error *fault)
{
    struct http_response response;
    bool answered = http_client_send(client, &parcel->request, &response, fault);
    ARRAY_FREE(response.body);
    if (!answered) {
        return OUTCOME_TRY_AGAIN;
    }
    int status = response.status;
    if (status / 100 == HTTP_OK / 100) {
        return OUTCOME_ARRIVED;
    }
    error_set(fault,
              status == HTTP_LOOP_DETECTED ? "Forward to another address than the one listened on."
                                           : "Check the URL, and the collector's log.",
              "%s was answered with status %d", parcel->request.path, status);
    bool may_pass = status == HTTP_TOO_MANY_REQUESTS || status == HTTP_BAD_GATEWAY ||
                    status == HTTP_UNAVAILABLE || status == HTTP_GATEWAY_TIMEOUT;
    return may_pass ? OUTCOME_TRY_AGAIN : OUTCOME_REFUSED;
}

static void pause_for(struct forwarder *forwarder, int64_t duration)
{
    int64_t deadline = calendar_monotonic() + duration;
    while (!forwarder->finishing && worker_wait(&forwarder->worker, deadline)) {
    }
}

// Called with the lock, which it lets go of while it sends.
static void send_first(struct forwarder *forwarder)
{
    const struct parcel *parcel = STAILQ_FIRST(&forwarder->queue);
    struct error fault;
    enum outcome outcome = OUTCOME_TRY_AGAIN;
    for (int attempt = 1;; attempt++) {
        worker_unlock(&forwarder->worker);
        outcome = send_once(forwarder->client, parcel, &fault);
        worker_lock(&forwarder->worker);
        if (outcome != OUTCOME_TRY_AGAIN || attempt == ATTEMPTS || forwarder->finishing) {
            break;
        }
        pause_for(forwarder, FIRST_PAUSE * attempt);
    }
    if (outcome == OUTCOME_ARRIVED) {
        forwarder->arrived++;
    } else {
        note_fault(forwarder, &fault);
    }
    drop_first(forwarder);
    worker_notify(&forwarder->worker);
}

static void *run(void *context)
{
    struct forwarder *forwarder = context;
    worker_lock(&forwarder->worker);
    while (!forwarder->worker.closing) {
        if (STAILQ_EMPTY(&forwarder->queue)) {
            worker_wait(&forwarder->worker, INT64_MAX);
        } else {
            send_first(forwarder);
        }
    }
    worker_unlock(&forwarder->worker);
    return NULL;
}

struct forwarder *forwarder_start(const char *url, struct error *error)
{
    struct http_client *client = http_client_new(url, REQUEST_TIMEOUT, REPLY_LIMIT, error);
    if (client == NULL) {
        return NULL;
    }
    struct forwarder *forwarder = NEW(struct forwarder, 1);
    forwarder->client = client;
    snprintf(forwarder->via, sizeof forwarder->via, "1.1 corecast-%d-%" PRIx64, getpid(),
             (uint64_t)calendar_monotonic());
    STAILQ_INIT(&forwarder->queue);
    forwarder->worker = WORKER_IDLE;
    if (!worker_start(&forwarder->worker, run, forwarder, error)) {
        forwarder_free(forwarder);
        return NULL;
    }
    return forwarder;
}

void forwarder_add(struct forwarder *forwarder, const struct http_request *request)
{
    worker_lock(&forwarder->worker);
    forwarder->offered++;
    if (forwarder->queued_size == 0 || forwarder->queued_size + request->body.size <= QUEUE_LIMIT) {
        struct parcel *parcel = parcel_new(request, forwarder->via);
        STAILQ_INSERT_TAIL(&forwarder->queue, parcel, link);
        forwarder->queued_size += parcel->size;
        worker_notify(&forwarder->worker);
    } else {
        struct error fault;
        error_set(&fault, "Check that the collector keeps up.", "the queue of %zu MiB was full",
                  QUEUE_LIMIT >> 20);
        note_fault(forwarder, &fault);
    }
    worker_unlock(&forwarder->worker);
}

bool forwarder_has_sent(const struct forwarder *forwarder, const struct http_request *request)
{
    ARRAY_EACH (header, request->headers) {
        if (strcasecmp(header->name, "Via") == 0 && strstr(header->value, forwarder->via) != NULL) {
            return true;
        }
    }
    return false;
}

static void stop_after(struct forwarder *forwarder, int64_t patience)
{
    int64_t deadline = calendar_monotonic() + patience;
    worker_lock(&forwarder->worker);
    forwarder->finishing = true;
    worker_notify(&forwarder->worker);
    while (!STAILQ_EMPTY(&forwarder->queue) && worker_wait(&forwarder->worker, deadline)) {
    }
    worker_unlock(&forwarder->worker);
    http_client_cancel(forwarder->client);
    worker_join(&forwarder->worker);
}

void forwarder_finish(struct forwarder *forwarder, note_list *warnings)
{
    stop_after(forwarder, FINISH_TIMEOUT);
    if (forwarder->arrived < forwarder->offered) {
        struct error late;
        error_set(&late, "Check that the collector keeps up.", "time ran out at the end");
        note_fault(forwarder, &late);
        notes_add(warnings,
                  "Forwarding failed for %" PRIu64 " of %" PRIu64 " OTLP request%s: %s. %s",
                  forwarder->offered - forwarder->arrived, forwarder->offered,
                  forwarder->offered == 1 ? "" : "s", forwarder->first_fault.cause,
                  forwarder->first_fault.remedy);
    }
}

void forwarder_free(struct forwarder *forwarder)
{
    if (forwarder == NULL) {
        return;
    }
    stop_after(forwarder, 0);
    while (!STAILQ_EMPTY(&forwarder->queue)) {
        drop_first(forwarder);
    }
    http_client_free(forwarder->client);
    free(forwarder);
}
