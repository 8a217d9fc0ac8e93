#include "http/message.h"

#include <strings.h>

#include "base/unpacker.h"

#define UNPACK_STEP ((size_t)64 * 1024)

void http_bytes_add(http_bytes *bytes, struct text more)
{
    ARRAY_RESERVE(*bytes, bytes->count + more.size);
    memcpy(bytes->items + bytes->count, more.start, more.size);
    bytes->count += more.size;
}

struct text http_bytes_text(const http_bytes *bytes)
{
    return bytes->count > 0 ? (struct text){bytes->items, bytes->count} : text_of("");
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

static enum http_status unpack_all(struct unpacker *unpacker, size_t limit, http_bytes *room,
                                   struct error *error)
{
    size_t size = 0;
    do {
        ARRAY_RESERVE(*room, room->count + UNPACK_STEP);
        if (!unpacker_read(unpacker, room->items + room->count, UNPACK_STEP, &size, error)) {
            return error->kind == ERROR_TOO_LARGE ? HTTP_TOO_LARGE : HTTP_BAD_REQUEST;
        }
        room->count += size;
    } while (size > 0 && room->count <= limit);
    if (room->count > limit) {
        error_set(error, "Send smaller batches.", "the body unpacks past the limit of %g MiB",
                  (double)limit / 0x1p20);
        return HTTP_TOO_LARGE;
    }
    return HTTP_OK;
}

enum http_status http_request_unpack(const struct http_request *request, size_t limit,
                                     http_bytes *room, struct text *body, struct error *error)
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
    struct unpacker *unpacker = unpacker_open_memory(request->body, "the body");
    enum http_status status = unpack_all(unpacker, limit, room, error);
    unpacker_close(unpacker);
    *body = http_bytes_text(room);
    return status;
}
