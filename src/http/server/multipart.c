// A multipart/form-data body's parts, by libmicrohttpd's post processor.
#include "http/server/private.h"

#define PART_LIMIT 64
#define PROCESSOR_ROOM ((size_t)16 * 1024)

struct splitting {
    struct http_request *request;
    size_t room; // of the last part
    const char *fault;
};

static bool begin_part(struct splitting *splitting, const char *name)
{
    if (name == NULL) {
        splitting->fault = "has a part without a name in quotes";
    } else if (splitting->request->parts.count == PART_LIMIT) {
        splitting->fault = "has more than 64 parts";
    } else {
        ARRAY_PUSH(splitting->request->parts,
                   (struct http_part){.name = memory_format("%s", name)});
        splitting->room = 0;
    }
    return splitting->fault == NULL;
}

// A part may start with an empty piece, and then its next piece is at offset 0 too.
static bool continues_part(const struct http_request *request, const char *name, uint64_t offset)
{
    return request->parts.count > 0 && name != NULL &&
           ARRAY_LAST(request->parts).bytes.size == offset &&
           strcmp(ARRAY_LAST(request->parts).name, name) == 0;
}

static enum MHD_Result on_piece(void *context, enum MHD_ValueKind kind, const char *name,
                                const char *file, const char *type, const char *encoding,
                                const char *bytes, uint64_t offset, size_t size)
{
    (void)kind;
    (void)file;
    (void)type;
    (void)encoding;
    struct splitting *splitting = context;
    if (!continues_part(splitting->request, name, offset) && !begin_part(splitting, name)) {
        return MHD_NO;
    }
    struct text *part = &ARRAY_LAST(splitting->request->parts).bytes;
    byte_list grown = {(char *)part->start, part->size, splitting->room};
    bytes_append_text(&grown, (struct text){bytes, size});
    *part = (struct text){grown.items, grown.count};
    splitting->room = grown.capacity;
    return MHD_YES;
}

bool http_exchange_split(struct http_exchange *exchange, struct error *error)
{
    struct transfer *transfer = (struct transfer *)exchange;
    struct http_request *request = &exchange->request;
    if (!http_request_has_type(request, "multipart/form-data")) {
        return true;
    }
    const struct microhttpd *library = &transfer->server->library;
    struct splitting splitting = {.request = request};
    struct MHD_PostProcessor *processor =
        library->create_post_processor(transfer->connection, PROCESSOR_ROOM, on_piece, &splitting);
    if (processor == NULL) {
        return error_set(error, "End Content-Type with '; boundary=' and the boundary.",
                         "the multipart body has no boundary");
    }
    // The processor needs a line's end after the last boundary, which a sender may leave out.
    struct text body = text_trim_end(request->body);
    bool is_whole = library->post_process(processor, body.start, body.size) == MHD_YES &&
                    library->post_process(processor, "\r\n", 2) == MHD_YES;
    is_whole &= library->destroy_post_processor(processor) == MHD_YES;
    return (is_whole && request->parts.count > 0) ||
           error_set(error, "Send multipart/form-data as RFC 7578 describes it.",
                     "the multipart body %s",
                     splitting.fault != NULL ? splitting.fault : "is cut off or malformed");
}

void multipart_free(struct http_request *request)
{
    ARRAY_EACH (part, request->parts) {
        free((char *)part->name);
        free((char *)part->bytes.start);
    }
    ARRAY_FREE(request->parts);
}
