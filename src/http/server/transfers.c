// An exchange's life: its body arrives, someone answers it, and its reply leaves.
#include <strings.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "http/server/private.h"

// libmicrohttpd can't answer in the middle of a body. So one of unknown length that proves too
// large is read and dropped, up to this far past the limit.
#define DRAIN_LIMIT ((uint64_t)64 << 20)

// A body this small, such as a query's, is never refused for lack of memory. Its connection's own
// buffer is larger.
#define SMALL_BODY ((size_t)16 * 1024)

#define FIRST_ROOM ((size_t)1 << 20)

static void hold(struct transfer *transfer, size_t size)
{
    transfer->server->held += size - transfer->held;
    transfer->held = size;
}

static void drop_body(struct transfer *transfer, enum http_status intake)
{
    ARRAY_FREE(transfer->body);
    hold(transfer, 0);
    transfer->exchange.intake = intake;
}

static bool is_short(const struct http_server *server)
{
    return server->held > server->options.memory_limit;
}

// The slowest clients pay for a shortage, so that they can't keep the others out.
void transfers_shed(struct http_server *server)
{
    for (struct transfer *oldest = TAILQ_FIRST(&server->transfers);
         oldest != NULL && is_short(server) &&
         server->now - oldest->since >= server->options.patience;
         oldest = TAILQ_NEXT(oldest, link)) {
        if (oldest->held > 0 && oldest->phase == PHASE_ARRIVING) {
            drop_body(oldest, HTTP_UNAVAILABLE);
        } else if (oldest->held > 0 && oldest->phase == PHASE_LEAVING) {
            peer_cut(server, oldest->peer);
            hold(oldest, 0);
        }
    }
}

static uint64_t declared_size(const struct http_request *request)
{
    return strtoull(http_request_header(request, "Content-Length"), NULL, 10);
}

static void gather(struct http_server *server, struct transfer *transfer, struct text bytes)
{
    transfer->received += bytes.size;
    if (transfer->received > server->options.body_limit) {
        drop_body(transfer, HTTP_TOO_LARGE);
    }
    if (transfer->exchange.intake != HTTP_OK) {
        return;
    }
    if (transfer->body.count == 0) {
        uint64_t declared = declared_size(&transfer->exchange.request);
        ARRAY_RESERVE(transfer->body, MINIMUM(declared, FIRST_ROOM));
    }
    bytes_append_text(&transfer->body, bytes);
    hold(transfer, transfer->body.count);
    transfers_shed(server);
    if (is_short(server) && transfer->body.count > SMALL_BODY) {
        drop_body(transfer, HTTP_UNAVAILABLE);
    }
}

static void add_headers(const struct http_server *server, const struct http_reply *reply,
                        struct MHD_Response *response)
{
    const struct http_header own[] = {
        reply->header,
        {"Content-Type", reply->content_type},
        {"Content-Encoding", reply->is_gzipped ? "gzip" : NULL},
        {"Connection", server->is_quiet ? "close" : NULL},
    };
    for (size_t index = 0; index < COUNT_OF(own); index++) {
        if (own[index].value != NULL) {
            server->library.add_response_header(response, own[index].name, own[index].value);
        }
    }
    ARRAY_EACH (header, server->options.common_headers) {
        if (reply->header.name == NULL || strcasecmp(reply->header.name, header->name) != 0) {
            server->library.add_response_header(response, header->name, header->value);
        }
    }
}

static void mark_answered(struct http_server *server, struct transfer *transfer)
{
    transfer->phase = PHASE_ANSWERED;
    server->unsent++;
}

static enum MHD_Result send_reply(struct http_server *server, struct transfer *transfer)
{
    const struct http_reply *reply = &transfer->exchange.reply;
    ARRAY_FREE(transfer->body);
    multipart_free(&transfer->exchange.request);
    transfer->phase = PHASE_LEAVING;
    transfer->since = server->now;
    TAILQ_REMOVE(&server->transfers, transfer, link);
    TAILQ_INSERT_TAIL(&server->transfers, transfer, link);
    // One reply, however large, is no shortage.
    hold(transfer, MINIMUM(reply->body.count, server->options.memory_limit / 2));

    struct MHD_Response *response = server->library.create_response_from_buffer(
        reply->body.count, reply->body.items, MHD_RESPMEM_PERSISTENT);
    if (response == NULL) {
        return MHD_NO;
    }
    add_headers(server, reply, response);
    enum MHD_Result result =
        server->library.queue_response(transfer->connection, reply->status, response);
    server->library.destroy_response(response);
    return result;
}

// libmicrohttpd doesn't watch a suspended connection, so we do.
static void hand_over(struct http_server *server, struct transfer *transfer)
{
    transfer->phase = PHASE_TAKEN;
    transfer->peer->is_served = true;
    server->taken++;
    server->library.suspend_connection(transfer->connection);
    struct epoll_event hangup = {EPOLLRDHUP | EPOLLONESHOT, {.ptr = transfer}};
    epoll_ctl(server->hangups, EPOLL_CTL_ADD, transfer->peer->descriptor, &hangup);
    server->options.take(server->options.context, &transfer->exchange);
}

void transfers_cancel_abandoned(struct http_server *server)
{
    struct epoll_event events[64];
    int count = epoll_wait(server->hangups, events, COUNT_OF(events), 0);
    for (int index = 0; index < count; index++) {
        struct transfer *transfer = events[index].data.ptr;
        transfer->exchange.cancelled = true;
    }
}

void http_exchange_finish(struct http_exchange *exchange)
{
    struct transfer *transfer = (struct transfer *)exchange;
    struct http_server *server = transfer->server;
    pthread_mutex_lock(&server->lock);
    if (server->finished == NULL) {
        eventfd_write(server->bell, 1);
    }
    transfer->next_finished = server->finished;
    server->finished = transfer;
    pthread_mutex_unlock(&server->lock);
}

void transfers_resume_finished(struct http_server *server)
{
    pthread_mutex_lock(&server->lock);
    struct transfer *transfer = server->finished;
    server->finished = NULL;
    pthread_mutex_unlock(&server->lock);
    for (; transfer != NULL; transfer = transfer->next_finished) {
        epoll_ctl(server->hangups, EPOLL_CTL_DEL, transfer->peer->descriptor, NULL);
        transfer->peer->is_served = false;
        peer_touch(server, transfer->peer);
        server->taken--;
        mark_answered(server, transfer);
        server->library.resume_connection(transfer->connection);
    }
}

// Has the request answered, now or later.
static enum MHD_Result deliver(struct http_server *server, struct transfer *transfer)
{
    const struct http_server_options *options = &server->options;
    struct http_exchange *exchange = &transfer->exchange;
    exchange->request.body = bytes_text(transfer->body);
    if (options->take != NULL) {
        hand_over(server, transfer);
        return MHD_YES;
    }
    options->handle(options->context, &exchange->request, exchange->intake, &exchange->reply);
    mark_answered(server, transfer);
    return send_reply(server, transfer);
}

static enum MHD_Result on_value(void *context, enum MHD_ValueKind kind, const char *name,
                                size_t name_size, const char *value, size_t value_size)
{
    struct http_exchange *exchange = context;
    struct http_header pair = {name, value == NULL ? "" : value};
    if (kind == MHD_HEADER_KIND) {
        ARRAY_PUSH(exchange->request.headers, pair);
    } else if (strlen(name) != name_size || strlen(pair.value) != value_size) {
        exchange->intake = HTTP_BAD_REQUEST;
    } else if (name_size > 0) {
        ARRAY_PUSH(exchange->request.parameters, pair);
    }
    return MHD_YES;
}

static struct transfer *transfer_new(struct http_server *server, struct MHD_Connection *connection,
                                     const char *method, const char *path)
{
    const struct microhttpd *library = &server->library;
    struct transfer *transfer = NEW(struct transfer, 1);
    transfer->server = server;
    transfer->connection = connection;
    transfer->peer = library->get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
                         ->socket_context;
    transfer->since = server->now;
    TAILQ_INSERT_TAIL(&server->transfers, transfer, link);

    struct http_exchange *exchange = &transfer->exchange;
    // An SDK adds "/ingest" to its address, which people often end with a slash.
    path += text_starts_with(text_of(path), "//");
    char *password = NULL;
    library->free(library->basic_auth_get_username_password(connection, &password));
    exchange->request = (struct http_request){
        .method = method, .path = path, .sender = transfer->peer->address, .password = password};
    exchange->reply.status = HTTP_OK;
    exchange->intake = HTTP_OK;
    library->get_connection_values_n(connection, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, on_value,
                                     exchange);
    return transfer;
}

// An answer before the body ends the connection, so a request without one gets its own later.
static enum MHD_Result begin(struct http_server *server, struct transfer *transfer)
{
    const struct http_server_options *options = &server->options;
    struct http_exchange *exchange = &transfer->exchange;
    uint64_t declared = declared_size(&exchange->request);
    if (declared > options->body_limit) {
        exchange->intake = HTTP_TOO_LARGE;
    }
    if (options->admit != NULL && !options->admit(options->context, exchange)) {
        mark_answered(server, transfer);
        transfer->peer->has_unread_body =
            declared > 0 || http_request_header(&exchange->request, "Transfer-Encoding")[0] != '\0';
        return transfer->peer->has_unread_body ? send_reply(server, transfer) : MHD_YES;
    }
    if (options->take == NULL && exchange->intake == HTTP_TOO_LARGE) {
        transfer->peer->has_unread_body = true;
        return deliver(server, transfer);
    }
    return MHD_YES;
}

// Called after the headers, for each piece of the body, at its end, and again on resuming.
enum MHD_Result transfer_on_progress(void *context, struct MHD_Connection *connection,
                                     const char *path, const char *method, const char *version,
                                     const char *bytes, size_t *size, void **state)
{
    (void)version;
    struct http_server *server = context;
    bool is_new = *state == NULL;
    if (is_new) {
        *state = transfer_new(server, connection, method, path);
    }
    struct transfer *transfer = *state;
    peer_touch(server, transfer->peer);
    if (is_new) {
        return begin(server, transfer);
    }
    if (transfer->phase != PHASE_ARRIVING) {
        return transfer->phase == PHASE_ANSWERED ? send_reply(server, transfer) : MHD_YES;
    }
    if (*size == 0) {
        return deliver(server, transfer);
    }
    gather(server, transfer, (struct text){bytes, *size});
    *size = 0;
    if (transfer->received <= server->options.body_limit + DRAIN_LIMIT) {
        return MHD_YES;
    }
    // The handler still learns of it, but its reply goes nowhere.
    if (server->options.handle != NULL) {
        deliver(server, transfer);
    }
    return MHD_NO;
}

void transfer_on_end(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode reason)
{
    (void)connection;
    (void)reason;
    struct http_server *server = context;
    struct transfer *transfer = *state;
    if (transfer == NULL) {
        return;
    }
    struct http_request *request = &transfer->exchange.request;
    TAILQ_REMOVE(&server->transfers, transfer, link);
    server->unsent -= transfer->phase != PHASE_ARRIVING;
    hold(transfer, 0);
    multipart_free(request);
    server->library.free((char *)request->password);
    ARRAY_FREE(request->headers);
    ARRAY_FREE(request->parameters);
    ARRAY_FREE(transfer->body);
    ARRAY_FREE(transfer->exchange.reply.body);
    free(transfer);
    *state = NULL;
}
