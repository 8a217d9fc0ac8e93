#include "http/message.h"

#include <strings.h>

#include "base/unpacker.h"

#define UNPACK_STEP ((size_t)64 * 1024)

enum http_status http_status_of_error(enum error_kind kind)
{
    switch (kind) {
    case ERROR_INPUT:
    case ERROR_ADDRESS:
        return HTTP_BAD_REQUEST;
    case ERROR_TOO_LARGE:
        return HTTP_TOO_LARGE;
    case ERROR_BUSY:
        return HTTP_TOO_MANY_REQUESTS;
    default:
        return HTTP_UNAVAILABLE;
    }
}

bool http_unpack(byte_list *bytes, struct text packed, const char *name, size_t limit,
                 struct error *error)
{
    struct unpacker *unpacker = unpacker_open_memory(packed, name);
    bool success = true;
    for (size_t size = 1; success && size > 0 && bytes->count <= limit;) {
        ARRAY_RESERVE(*bytes, bytes->count + UNPACK_STEP);
        success = unpacker_read(unpacker, bytes->items + bytes->count, UNPACK_STEP, &size, error);
        bytes->count += success ? size : 0;
    }
    unpacker_close(unpacker);
    return success;
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    ARRAY_EACH (header, request->headers) {
        if (strcasecmp(header->name, name) == 0) {
            return header->value;
        }
    }
    return "";
}

const char *http_request_parameter(const struct http_request *request, const char *name)
{
    ARRAY_EACH (parameter, request->parameters) {
        if (strcmp(parameter->name, name) == 0) {
            return parameter->value;
        }
    }
    return NULL;
}

bool http_request_has_type(const struct http_request *request, const char *type)
{
    const char *given = http_request_header(request, "Content-Type");
    size_t size = strcspn(given, "; \t");
    return size == strlen(type) && strncasecmp(given, type, size) == 0;
}

enum http_status http_request_unpack(const struct http_request *request, size_t limit,
                                     byte_list *room, struct text *body, struct error *error)
{
    const char *encoding = http_request_header(request, "Content-Encoding");
    *body = request->body;
    if (encoding[0] == '\0' || strcasecmp(encoding, "identity") == 0) {
        return HTTP_OK;
    }
    if (strcasecmp(encoding, "gzip") != 0 && strcasecmp(encoding, "zstd") != 0) {
        error_set(error, "Send gzip, zstd or no compression.",
                  "Content-Encoding '%.40s' isn't supported", encoding);
        return HTTP_UNSUPPORTED_TYPE;
    }
    if (!http_unpack(room, request->body, "the body", limit, error)) {
        return http_status_of_error(error->kind);
    }
    if (room->count > limit) {
        error_set(error, "Send smaller batches.", "the body unpacks past the limit of %g MiB",
                  (double)limit / 0x1p20);
        return HTTP_TOO_LARGE;
    }
    *body = bytes_text(*room);
    return HTTP_OK;
}
