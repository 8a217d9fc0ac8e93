// An HTTP and HTTPS client for one server. It keeps its connection open, and follows no redirect.
// It obeys the usual proxy variables, but for a server on loopback. Use it from one thread at a
// time, which must block or ignore SIGPIPE.
#pragma once

#include "base/progress.h"
#include "http/message.h"

struct http_client;

struct http_response {
    int status;
    int64_t retry_after; // how long Retry-After asks to wait; 0 without it
    byte_list body;      // with its Content-Encoding undone; the caller frees it
    bool is_framed;      // its end was marked. Otherwise it may have been cut off unnoticed
};

// Requests' paths are added to `url`. A request may take `timeout`, and its reply `reply_limit`
// bytes. It connects only when there is something to send. NULL on failure.
struct http_client *http_client_new(const char *url, int64_t timeout, size_t reply_limit,
                                    struct error *error);
void http_client_free(struct http_client *client); // accepts NULL

// Sends it with each request, as a Bearer token.
void http_client_set_token(struct http_client *client, const char *token);

// Trusts the certificates in this file, in place of the system's.
void http_client_set_ca_file(struct http_client *client, const char *path);

// Later requests fail within about a second once it is cancelled. NULL ends that.
void http_client_watch(struct http_client *client, const struct progress *progress);

// While a later request waits, the guard is asked about once a second, and cancels it with false.
// `moved` counts the bytes sent and received. NULL ends that.
typedef bool http_guard(void *context, int64_t moved);
void http_client_guard(struct http_client *client, http_guard *guard, void *context);

// The URL without any user and password, for messages.
const char *http_client_name(const struct http_client *client);

// Whether it has a token, or a user in its URL.
bool http_client_has_login(const struct http_client *client);

// Succeeds if a whole reply came, whatever its status. An error never quotes a URL's password.
bool http_client_send(struct http_client *client, const struct http_request *request,
                      struct http_response *response, struct error *error);

// Makes the request under way fail within about a second, and all later ones. For any thread.
void http_client_cancel(struct http_client *client);
