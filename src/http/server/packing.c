#include <strings.h>
#include <zlib.h>

#include "base/unpacker.h"
#include "http/server.h"

#define LEAST_SIZE 4096
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

// Accept-Encoding is a list such as "br, gzip;q=0.5", where a weight of 0 refuses.
static bool accepts_gzip(const struct http_request *request)
{
    struct text rest = text_of(http_request_header(request, "Accept-Encoding"));
    while (rest.size > 0) {
        struct text item = text_trim(text_take_part(&rest, ","));
        struct text name = text_trim(text_first(item, text_find(item, ";")));
        if (name.size == strlen("gzip") && strncasecmp(name.start, "gzip", name.size) == 0) {
            return !text_take_through(&item, "=") || strspn(item.start, "0.") < item.size;
        }
    }
    return false;
}

void http_reply_pack(struct http_reply *reply, const struct http_request *request)
{
    struct text plain = bytes_text(reply->body);
    z_stream stream = {.next_in = (Bytef *)plain.start, .avail_in = (uInt)plain.size};
    if (plain.size < LEAST_SIZE || plain.size > UINT_MAX || unpacker_detect(plain) ||
        !accepts_gzip(request) ||
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, 8, Z_DEFAULT_STRATEGY) !=
            Z_OK) {
        return;
    }
    // What doesn't fit in the same room isn't worth packing.
    byte_list packed = {0};
    ARRAY_RESERVE(packed, plain.size);
    stream.next_out = (Bytef *)packed.items;
    stream.avail_out = (uInt)plain.size;
    reply->is_gzipped = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    packed.count = stream.total_out;
    deflateEnd(&stream);
    if (reply->is_gzipped) {
        ARRAY_FREE(reply->body);
        reply->body = packed;
    } else {
        ARRAY_FREE(packed);
    }
}
