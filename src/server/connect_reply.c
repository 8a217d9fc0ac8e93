#include "server/connect_reply.h"

#include "report/document.h"
#include "report/text/escape.h"

static const char *code_of(enum http_status status)
{
    switch (status) {
    case HTTP_UNAUTHORIZED:
        return "unauthenticated";
    case HTTP_FORBIDDEN:
        return "permission_denied";
    case HTTP_NOT_FOUND:
    case HTTP_METHOD_NOT_ALLOWED:
    case HTTP_UNSUPPORTED_TYPE:
    case HTTP_NOT_IMPLEMENTED:
        return "unimplemented";
    case HTTP_TOO_LARGE:
    case HTTP_TOO_MANY_REQUESTS:
        return "resource_exhausted";
    case HTTP_CLIENT_GONE:
        return "canceled";
    case HTTP_BAD_REQUEST:
        return "invalid_argument";
    default:
        return "unavailable";
    }
}

void connect_refuse(struct call *call, const struct error *error)
{
    // It may quote the request, and ends up in the sender's log.
    char *cause = escape_controls(error->cause);
    char *message = memory_format("%s. %s", cause, error->remedy);
    json_t *document = json_object();
    document_set(document, "code", json_string(code_of(call->reply->status)));
    document_set(document, "message", json_text(message));
    call_reply_json(call, document);
    free(message);
    free(cause);
}
