// What HTTP requests and replies carry.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_TOO_LARGE = 413,
    HTTP_UNSUPPORTED_TYPE = 415,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_CLIENT_GONE = 499, // nginx's, for logs and metrics
    HTTP_SERVER_ERROR = 500,
    HTTP_NOT_IMPLEMENTED = 501,
    HTTP_BAD_GATEWAY = 502,
    HTTP_UNAVAILABLE = 503,
    HTTP_GATEWAY_TIMEOUT = 504,
    HTTP_LOOP_DETECTED = 508,
};

enum http_status http_status_of_error(enum error_kind kind);

struct http_header {
    const char *name;
    const char *value;
};
typedef ARRAY(struct http_header) http_header_list;

// One part of a multipart body.
struct http_part {
    const char *name;
    struct text bytes;
};

struct http_request {
    const char *method;
    const char *path;            // without the query
    http_header_list parameters; // the query, not percent-encoded, in order
    http_header_list headers;
    struct text body;              // as it was sent, but for the chunks' framing
    ARRAY(struct http_part) parts; // of a multipart/form-data body that a server took
    const char *sender;            // the address that a server saw
    const char *password;          // of Basic authorization, or NULL
};

// Undoes gzip or zstd. It stops a little past `limit`, which the caller is left to check.
bool http_unpack(byte_list *bytes, struct text packed, const char *name, size_t limit,
                 struct error *error);

// The first header of this name, in any case, or "".
const char *http_request_header(const struct http_request *request, const char *name);

// The first parameter of this name, or NULL.
const char *http_request_parameter(const struct http_request *request, const char *name);

// Whether Content-Type is this, whatever its parameters.
bool http_request_has_type(const struct http_request *request, const char *type);

// Gives the body with its Content-Encoding undone, which may use `room`. Free that either way.
// Returns HTTP_OK, or else the status to answer with and an error.
enum http_status http_request_unpack(const struct http_request *request, size_t limit,
                                     byte_list *room, struct text *body, struct error *error);
