#include "server/route.h"

#include "report/document.h"

bool call_reply_text(struct call *call, const char *content_type, const char *text)
{
    call->reply->content_type = content_type;
    bytes_append_text(&call->reply->body, text_of(text));
    return true;
}

void call_reply_written(struct call *call, const char *content_type,
                        void (*write)(FILE *out, const void *context), const void *context)
{
    struct memory_stream stream;
    write(memory_stream_open(&stream), context);
    char *bytes = memory_stream_close(&stream);
    ARRAY_FREE(call->reply->body);
    call->reply->body = (byte_list){bytes, stream.size, stream.size};
    call->reply->content_type = content_type;
}

static void write_document(FILE *out, const void *document)
{
    document_write(out, (json_t *)document);
}

void call_reply_json(struct call *call, json_t *document)
{
    call_reply_written(call, "application/json", write_document, document);
}
