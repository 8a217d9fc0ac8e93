#include "store/remote/api_call.h"

#include <jansson.h>

#define REFUSAL_SIZE_LIMIT 65536

#define NOT_CORECAST "Check that the URL is that of `corecast serve`, in a version like this one."

static enum error_kind kind_of_status(int status)
{
    if (status == HTTP_TOO_LARGE) {
        return ERROR_TOO_LARGE;
    }
    if (status == HTTP_TOO_MANY_REQUESTS) {
        return ERROR_BUSY;
    }
    bool is_of_server = status >= HTTP_SERVER_ERROR || status == HTTP_FORBIDDEN ||
                        status == HTTP_NOT_FOUND || status == HTTP_METHOD_NOT_ALLOWED;
    return is_of_server ? ERROR_UNAVAILABLE : ERROR_INPUT;
}

// False if the body isn't a refusal of corecast's.
static bool read_refusal(const struct http_client *client, const struct http_response *response,
                         struct error *error)
{
    struct text body = bytes_text(response->body);
    json_t *document = json_loadb(body.start, MINIMUM(body.size, REFUSAL_SIZE_LIMIT), 0, NULL);
    const char *cause = NULL;
    const char *remedy = NULL;
    bool is_ours =
        json_unpack(document, "{s:{s:s,s:s}}", "error", "cause", &cause, "remedy", &remedy) == 0;
    enum error_kind kind = kind_of_status(response->status);
    if (is_ours) {
        bool names_server = kind == ERROR_UNAVAILABLE || kind == ERROR_BUSY;
        error_set(error, response->status == HTTP_NOT_FOUND ? NOT_CORECAST : remedy, "%s%s%s",
                  names_server ? http_client_name(client) : "", names_server ? ": " : "", cause);
        error_mark(error, kind);
    }
    json_decref(document);
    return is_ours;
}

// For a status from a proxy, or from another program.
static bool explain_status(const struct http_client *client, int status, struct error *error)
{
    const char *remedy = NOT_CORECAST;
    enum error_kind kind = ERROR_UNAVAILABLE;
    if (status / 100 == 3) {
        remedy = "Give the URL that it redirects to, which may start with https://.";
    } else if (status == HTTP_TOO_LARGE) {
        remedy = "Raise the limit on bodies in the proxy before the server.";
        kind = ERROR_TOO_LARGE;
    } else if (status == HTTP_TOO_MANY_REQUESTS) {
        remedy = "Try again in a moment.";
        kind = ERROR_BUSY;
    } else if (status >= HTTP_BAD_GATEWAY && status <= HTTP_GATEWAY_TIMEOUT) {
        remedy = "Check that the server behind the proxy is up.";
    } else if (status == HTTP_FORBIDDEN) {
        remedy = "Check the token, and the rules of any proxy before the server.";
    }
    error_set(error, remedy, "%s answered with the status %d, and not as corecast does",
              http_client_name(client), status);
    return error_mark(error, kind);
}

bool api_call(struct http_client *client, const struct http_request *request,
              struct http_response *response, struct error *error)
{
    const char *name = http_client_name(client);
    struct error fault;
    if (!http_client_send(client, request, response, &fault)) {
        error_set(error, fault.remedy, "no whole answer came from %s: %s", name, fault.cause);
        return error_mark(error, fault.kind);
    }
    if (response->status == HTTP_OK) {
        return true;
    }
    if (response->status == HTTP_UNAUTHORIZED) {
        error_set(error, "Give one that it accepts, with --token-file or in CORECAST_TOKEN.",
                  "%s %s", name,
                  http_client_has_login(client) ? "refuses the token" : "asks for a token");
        return error_mark(error, ERROR_UNAVAILABLE);
    }
    return !read_refusal(client, response, error) &&
           explain_status(client, response->status, error);
}

bool api_refuse_reply(const struct http_client *client, const char *fault, struct error *error)
{
    error_set(error, NOT_CORECAST, "the answer from %s can't be used: %s", http_client_name(client),
              fault);
    return error_mark(error, ERROR_UNAVAILABLE);
}
