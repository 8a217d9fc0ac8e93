#include "request.h"

#include "pieces.h"
#include "promises.h"

#define BODY_LIMIT ((size_t)1 << 20)
#define PART_MARK "\n--part "

static const struct route *find_route(const struct route_group *const *groups, struct text path)
{
    for (; *groups != NULL; groups++) {
        for (size_t index = 0; index < (*groups)->count; index++) {
            if (text_equals(path, (*groups)->routes[index].path)) {
                return &(*groups)->routes[index];
            }
        }
    }
    return NULL;
}

static struct http_request request_read(const struct route *route, struct text rest)
{
    struct http_request request = {.method = route->method, .path = route->path, .sender = "::1"};
    ARRAY_PUSH(request.headers,
               (struct http_header){"Content-Type", piece_string(piece_take(&rest, "\n"))});
    for (struct text line; (line = piece_take(&rest, "\n")).size > 0;) {
        char *name = piece_string(piece_take(&line, "="));
        ARRAY_PUSH(request.parameters, (struct http_header){name, piece_string(line)});
    }
    request.body = rest;
    if (http_request_has_type(&request, "multipart/form-data")) {
        for (piece_take(&rest, PART_MARK); rest.size > 0;) {
            struct text part = piece_take(&rest, PART_MARK);
            char *name = piece_string(piece_take(&part, "\n"));
            ARRAY_PUSH(request.parts, (struct http_part){name, piece_copy(part)});
        }
    }
    return request;
}

static void request_free(struct http_request *request)
{
    free((char *)request->headers.items[0].value);
    ARRAY_EACH (parameter, request->parameters) {
        free((char *)parameter->name);
        free((char *)parameter->value);
    }
    ARRAY_EACH (part, request->parts) {
        free((char *)part->name);
        piece_free(part->bytes);
    }
    ARRAY_FREE(request->headers);
    ARRAY_FREE(request->parameters);
    ARRAY_FREE(request->parts);
}

bool request_run(struct text written, const struct route_group *const *groups, struct store *store)
{
    const struct route *route = find_route(groups, piece_take(&written, "\n"));
    if (route == NULL) {
        return false;
    }
    struct http_request request = request_read(route, written);
    struct http_reply reply = {.status = HTTP_OK};
    struct call call = {.request = &request,
                        .reply = &reply,
                        .store = store,
                        .progress = &(struct progress){0},
                        .body_limit = BODY_LIMIT};
    struct error error = {0};
    bool success = require_explained(route->handle(&call, &error), &error);
    if (!success) {
        // A sender tries again after any other kind, and a server would answer 5xx.
        REQUIRE_WORKS(error.kind == ERROR_INPUT || error.kind == ERROR_TOO_LARGE, error);
        ARRAY_FREE(reply.body);
        reply = (struct http_reply){.status = HTTP_BAD_REQUEST};
    }
    if (!success && route->refuse != NULL) {
        route->refuse(&call, &error);
    }
    if (reply.content_type != NULL && strcmp(reply.content_type, "application/json") == 0) {
        require_json(bytes_text(reply.body));
    }
    ARRAY_FREE(reply.body);
    request_free(&request);
    return success;
}
