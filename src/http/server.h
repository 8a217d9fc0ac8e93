// An HTTP/1.1 server on one thread of its own, which takes no signals. It gathers bodies from all
// clients at once and hands over only whole ones, so a slow client delays no other.
#pragma once

#include <stdatomic.h>

#include "http/listener.h"
#include "http/message.h"

struct http_server;

struct http_reply {
    enum http_status status;
    const char *content_type;  // this and `header` must outlive the handler's call
    struct http_header header; // one more, if it has a name; it replaces a common one of that name
    byte_list body;            // the server frees it
    bool is_gzipped;
};

// A request and its reply.
struct http_exchange {
    struct http_request request;
    struct http_reply reply; // starts as an empty 200
    // HTTP_OK, or what is wrong with the request: HTTP_TOO_LARGE for `body_limit`, HTTP_UNAVAILABLE
    // for `memory_limit`, and HTTP_BAD_REQUEST for a NUL in the query. Then it has no body.
    enum http_status intake;
    atomic_bool cancelled; // the server sets it when the client goes away
};

struct http_server_options {
    const char *address;             // as listener_open() takes it
    const struct listener *listener; // or one that is open, which the server takes over
    const char *certificate;         // for TLS: the chain and its key, as PEM text
    const char *key;
    http_header_list common_headers; // of every reply

    size_t body_limit;
    // For bodies and replies. Past it, the oldest of those on their way is dropped if it has had
    // `patience`, and otherwise the body that needs more room.
    size_t memory_limit;
    int64_t patience; // also how long stopping waits for replies to be read
    // Near it, the connection that has been silent longest is closed. 0 gives 512.
    unsigned connection_limit;

    // Either `handle` answers each request before it returns...
    void (*handle)(void *context, const struct http_request *request, enum http_status intake,
                   struct http_reply *reply);
    // ...or `admit` sees it before its body, and may refuse it with a reply, and then `take` gets
    // it whole, and has it until http_exchange_finish(). None of the three may block.
    bool (*admit)(void *context, struct http_exchange *exchange);
    void (*take)(void *context, struct http_exchange *exchange);
    void *context;
};

// What the options point to must outlive the server.
struct http_server *http_server_start(const struct http_server_options *options,
                                      struct error *error);

// With the real port: "http://127.0.0.1:4318".
const char *http_server_url(const struct http_server *server);

struct http_server_load {
    size_t connections;
    size_t held;    // bytes of bodies and replies
    size_t evicted; // connections that were closed to make room, so far
};

// For any thread.
struct http_server_load http_server_load(const struct http_server *server);

// Accepts no more connections, and closes each after its reply.
void http_server_quiesce(struct http_server *server);

// Waits for the exchanges that were taken, closes every connection, and frees the server. No
// handler runs after it. Accepts NULL.
void http_server_stop(struct http_server *server);

// Fills the request's parts from its body, if that is multipart/form-data. For any thread.
bool http_exchange_split(struct http_exchange *exchange, struct error *error);

// Gzips a large reply, if the request accepts that.
void http_reply_pack(struct http_reply *reply, const struct http_request *request);

// Sends the reply, whose texts must be static, and ends the exchange. For any thread.
void http_exchange_finish(struct http_exchange *exchange);
