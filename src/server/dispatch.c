// A request's way from its headers, through its lane and its route, to its reply.
#include <assert.h>

#include "base/calendar.h"
#include "report/document.h"
#include "server/server_private.h"

struct task {
    struct job job;
    struct server *server;
    struct http_exchange *exchange;
    size_t row;
    const struct route *route; // NULL when there is none
    struct progress progress;
    struct call call;
    int64_t began;
    bool is_answered;
};

static bool takes_method(const struct route *route, const char *method)
{
    return strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0;
}

static void task_init(struct task *task, struct server *server, struct http_exchange *exchange)
{
    *task = (struct task){
        .job.cancelled = &exchange->cancelled,
        .server = server,
        .exchange = exchange,
        .progress.cancelled = &exchange->cancelled,
        .call = {.request = &exchange->request,
                 .reply = &exchange->reply,
                 .store = server->options.store,
                 .progress = &task->progress,
                 .body_limit = server->options.body_limit,
                 .server = server},
        .began = calendar_monotonic(),
    };
    for (; task->row < server->routes.count; task->row++) {
        const struct route *route = server->routes.items[task->row];
        if (strcmp(route->path, exchange->request.path) == 0 &&
            takes_method(route, exchange->request.method)) {
            task->route = route;
            break;
        }
    }
}

static enum http_status status_for(const struct task *task, enum error_kind kind)
{
    return kind == ERROR_CANCELLED && task->exchange->cancelled ? HTTP_CLIENT_GONE
                                                                : http_status_of_error(kind);
}

static void refuse_plainly(struct call *call, const struct error *error)
{
    json_t *details = json_object();
    document_set(details, "cause", json_text(error->cause));
    document_set(details, "remedy", json_text(error->remedy));
    json_t *document = document_new(&(note_list){0});
    document_set(document, "error", details);
    call_reply_json(call, document);
}

// With HTTP_OK as the status, the error's kind decides.
static void refuse(struct task *task, enum http_status status, const struct error *error)
{
    struct http_reply *reply = task->call.reply;
    ARRAY_FREE(reply->body);
    reply->status = status != HTTP_OK ? status : status_for(task, error->kind);
    bool has_own_form = task->route != NULL && task->route->refuse != NULL;
    (has_own_form ? task->route->refuse : refuse_plainly)(&task->call, error);
    if (reply->status == HTTP_TOO_MANY_REQUESTS || reply->status == HTTP_UNAVAILABLE) {
        reply->header = (struct http_header){"Retry-After", "1"};
    } else if (reply->status == HTTP_UNAUTHORIZED) {
        reply->header =
            (struct http_header){"WWW-Authenticate", access_challenge(task->call.request)};
    }
    task->is_answered = true;
    server_log_refusal(task->server, task->exchange, error);
}

static enum http_status explain_no_route(const struct task *task, struct error *error)
{
    const struct http_request *request = task->call.request;
    bool gets = false;
    bool posts = false;
    ARRAY_EACH (route, task->server->routes) {
        if (strcmp((*route)->path, request->path) == 0) {
            gets |= takes_method(*route, "GET");
            posts |= takes_method(*route, "POST");
        }
    }
    if (!gets && !posts) {
        error_set(error, "/api/v1/openapi.json lists the routes.", "there is nothing at '%.200s'",
                  request->path);
        return HTTP_NOT_FOUND;
    }
    const char *allowed = gets ? "GET, HEAD" : "POST";
    task->call.reply->header =
        (struct http_header){"Allow", gets && posts ? "GET, HEAD, POST" : allowed};
    error_set(error, gets ? "Use GET." : "Use POST.", "%s doesn't take %.20s", request->path,
              request->method);
    return HTTP_METHOD_NOT_ALLOWED;
}

static enum http_status check_intake(const struct task *task, struct error *error)
{
    switch (task->exchange->intake) {
    case HTTP_OK:
        return HTTP_OK;
    case HTTP_TOO_LARGE:
        error_set(error, "Send less at a time, or start the server with a larger --body-limit.",
                  "the body is over the limit of %g MiB", (double)task->call.body_limit / 0x1p20);
        return HTTP_TOO_LARGE;
    case HTTP_BAD_REQUEST:
        error_set(error, "Leave out %00.", "the query holds a NUL");
        return HTTP_BAD_REQUEST;
    default:
        error_set(error, "Send it again in a moment.", "the server has no memory left for bodies");
        return HTTP_TOO_MANY_REQUESTS;
    }
}

static enum http_status check_headers(const struct task *task, struct error *error)
{
    enum access needed = task->route != NULL ? task->route->access : ACCESS_OPEN;
    enum http_status status =
        access_check(task->server->options.access, needed, task->call.request, error);
    if (status != HTTP_OK) {
        return status;
    }
    return task->route != NULL ? check_intake(task, error) : explain_no_route(task, error);
}

static void count(const struct task *task)
{
    meter_add(task->server->meter, task->row, task->call.reply->status,
              calendar_monotonic() - task->began);
}

bool dispatch_admit(void *context, struct http_exchange *exchange)
{
    struct task task;
    struct error error = {0};
    task_init(&task, context, exchange);
    enum http_status status = check_headers(&task, &error);
    if (status != HTTP_OK) {
        refuse(&task, status, &error);
        count(&task);
    }
    return status == HTTP_OK;
}

void dispatch_take(void *context, struct http_exchange *exchange)
{
    struct task *task = NEW(struct task, 1);
    struct error error = {0};
    task_init(task, context, exchange);
    enum http_status status = check_intake(task, &error);
    assert(task->route != NULL); // its headers were accepted
    if (status != HTTP_OK ||
        !lanes_submit(task->server->lanes, task->route->lane, &task->job, &error)) {
        refuse(task, status, &error);
        dispatch_finish(&task->job);
    }
}

static void refuse_cancelled(struct task *task)
{
    struct error error;
    double limit = (double)task->server->options.memory_limit / 0x1p20;
    enum eviction eviction = task->job.eviction;
    switch (eviction) {
    case EVICTION_NONE:
        error_set(&error, "Keep the connection open until the reply comes.",
                  "the client went away");
        error.kind = ERROR_CANCELLED;
        break;
    case EVICTION_STOP:
        error_set(&error, "Ask again once the server is back.", "the server is stopping");
        error.kind = ERROR_UNAVAILABLE;
        break;
    case EVICTION_CROWDED:
        error_set(&error, "Ask again in a moment, or start the server with a larger --memory.",
                  "the server reached its %g MiB of memory", limit);
        error.kind = ERROR_BUSY;
        break;
    case EVICTION_TOO_LARGE:
        error_set(&error, "Ask for less at a time, or start the server with a larger --memory.",
                  "the request needs more than the server's %g MiB of memory", limit);
        error.kind = ERROR_TOO_LARGE;
        break;
    }
    refuse(task, HTTP_OK, &error);
}

static bool handle(struct task *task, byte_list *room, struct error *error)
{
    struct http_request *request = &task->exchange->request;
    struct text body;
    task->call.reply->status =
        http_request_unpack(request, task->call.body_limit, room, &body, error);
    request->body = body;
    return task->call.reply->status == HTTP_OK && http_exchange_split(task->exchange, error) &&
           progress_check(&task->progress, error) && task->route->handle(&task->call, error);
}

void dispatch_run(struct job *job)
{
    struct task *task = (struct task *)job;
    struct error error = {0};
    byte_list room = {0};
    if (handle(task, &room, &error)) {
        task->is_answered = true;
        http_reply_pack(task->call.reply, task->call.request);
    } else if (task->exchange->cancelled) {
        // A cancelled reader may blame its input, and a sender doesn't retry after a 400.
        refuse_cancelled(task);
    } else {
        refuse(task, task->call.reply->status, &error);
    }
    ARRAY_FREE(room);
}

void dispatch_finish(struct job *job)
{
    struct task *task = (struct task *)job;
    if (!task->is_answered) {
        refuse_cancelled(task);
    }
    count(task);
    http_exchange_finish(task->exchange);
    free(task);
}
