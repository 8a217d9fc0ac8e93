#include "formats/corecast/envelope.h"

#include <xxhash.h>
#include <zstd.h>

#include "base/cursor.h"

#define FLAG_LAST 1
#define CHECKED_HEADER_SIZE (ENVELOPE_HEADER_SIZE - 4)

// A shorter column doesn't repay the Huffman table of a block of its own.
#define SMALLEST_BLOCK 128
// And one shorter than this doesn't repay a frame.
#define SMALLEST_FRAME 2048

void body_free(struct body *body)
{
    ARRAY_FREE(body->bytes);
    ARRAY_FREE(body->column_ends);
    body->weight = 0;
}

static bool pack_block(ZSTD_CCtx *packer, ZSTD_inBuffer *in, ZSTD_EndDirective directive,
                       byte_list *sealed)
{
    size_t left = 1;
    while (left != 0 && !ZSTD_isError(left)) {
        ARRAY_RESERVE(*sealed, sealed->count + ZSTD_compressBound(in->size - in->pos));
        ZSTD_outBuffer out = {sealed->items, sealed->capacity, sealed->count};
        left = ZSTD_compressStream2(packer, &out, in, directive);
        sealed->count = out.pos;
    }
    return left == 0;
}

// The bytes from `start` to `end`. Each column ends a zstd block, and so gets an entropy code of
// its own.
static bool pack_frame(ZSTD_CCtx *packer, const struct body *body, size_t start, size_t end,
                       byte_list *sealed)
{
    ZSTD_CCtx_setPledgedSrcSize(packer, end - start);
    ZSTD_inBuffer in = {body->bytes.items, start, start};
    bool success = true;
    ARRAY_EACH (column_end, body->column_ends) {
        if (success && *column_end >= in.pos + SMALLEST_BLOCK && *column_end < end) {
            in.size = *column_end;
            success = pack_block(packer, &in, ZSTD_e_flush, sealed);
        }
    }
    in.size = end;
    return success && pack_block(packer, &in, ZSTD_e_end, sealed);
}

// Where a column is drawn at random from a few values, zstd finds matches that cost more than the
// entropy code that they replace. So it is packed again with next to no search for them.
static void repack_without_matches(struct text column, size_t frame, byte_list *sealed)
{
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_hashLog,
                           ZSTD_cParam_getBounds(ZSTD_c_hashLog).lowerBound);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_minMatch,
                           ZSTD_cParam_getBounds(ZSTD_c_minMatch).upperBound);
    size_t room = ZSTD_compressBound(column.size);
    char *bytes = memory_resize(NULL, room, 1);
    size_t size = ZSTD_compress2(packer, bytes, room, column.start, column.size);
    if (!ZSTD_isError(size) && size < sealed->count - frame) {
        sealed->count = frame;
        bytes_append(sealed, bytes, size);
    }
    free(bytes);
    ZSTD_freeCCtx(packer);
}

static bool pack(const struct body *body, int level, byte_list *sealed)
{
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, level);
    size_t packed = 0;
    size_t start = 0;
    bool success = true;
    ARRAY_EACH (end, body->column_ends) {
        if (success && body->packs_hard && *end >= start + SMALLEST_FRAME) {
            success = packed == start || pack_frame(packer, body, packed, start, sealed);
            size_t frame = sealed->count;
            success = success && pack_frame(packer, body, start, *end, sealed);
            repack_without_matches((struct text){body->bytes.items + start, *end - start}, frame,
                                   sealed);
            packed = *end;
        }
        start = *end;
    }
    success = success && pack_frame(packer, body, packed, body->bytes.count, sealed);
    ZSTD_freeCCtx(packer);
    return success;
}

bool envelope_seal(const struct body *body, uint32_t sequence, bool is_last, int level,
                   byte_list *sealed)
{
    ARRAY_RESERVE(*sealed, ENVELOPE_HEADER_SIZE);
    sealed->count = ENVELOPE_HEADER_SIZE;
    if (body->bytes.count > ENVELOPE_SIZE_LIMIT || !pack(body, level, sealed)) {
        return false;
    }
    uint64_t least = (body->bytes.count + body->weight) / ENVELOPE_EXPANSION_LIMIT + 1;
    size_t size = MAXIMUM(sealed->count - ENVELOPE_HEADER_SIZE, least);
    if (size > ENVELOPE_SIZE_LIMIT) {
        return false;
    }
    while (sealed->count < ENVELOPE_HEADER_SIZE + size) {
        ARRAY_PUSH(*sealed, 0);
    }
    char *out = mempcpy(sealed->items, ENVELOPE_MAGIC, strlen(ENVELOPE_MAGIC));
    out = bytes_put_little_endian(out, ENVELOPE_VERSION, 2);
    out = bytes_put_little_endian(out, is_last ? FLAG_LAST : 0, 2);
    out = bytes_put_little_endian(out, sequence, 4);
    out = bytes_put_little_endian(out, size, 4);
    out = bytes_put_little_endian(out, body->bytes.count, 4);
    out = bytes_put_little_endian(out, XXH3_64bits(sealed->items + ENVELOPE_HEADER_SIZE, size), 8);
    bytes_put_little_endian(out, XXH32(sealed->items, CHECKED_HEADER_SIZE, 0), 4);
    return true;
}

const char *envelope_read_header(struct text header, struct envelope *envelope)
{
    struct cursor cursor = {header, false};
    if (!text_take(&cursor.rest, ENVELOPE_MAGIC)) {
        return "no segment starts here";
    }
    envelope->version = cursor_read_little_endian(&cursor, 2);
    envelope->is_last = (cursor_read_little_endian(&cursor, 2) & FLAG_LAST) != 0;
    envelope->sequence = cursor_read_little_endian(&cursor, 4);
    envelope->packed_size = cursor_read_little_endian(&cursor, 4);
    envelope->body_size = cursor_read_little_endian(&cursor, 4);
    envelope->checksum = cursor_read_little_endian(&cursor, 8);
    if (cursor_read_little_endian(&cursor, 4) != XXH32(header.start, CHECKED_HEADER_SIZE, 0)) {
        return "the segment's header doesn't match its checksum";
    }
    if (envelope->version > ENVELOPE_VERSION) {
        return NULL; // its limits may be others
    }
    if (envelope->packed_size > ENVELOPE_SIZE_LIMIT || envelope->body_size > ENVELOPE_SIZE_LIMIT ||
        envelope->body_size > (uint64_t)envelope->packed_size * ENVELOPE_EXPANSION_LIMIT) {
        return "the segment is larger than the format allows";
    }
    return NULL;
}

// How many of the bytes are whole frames.
static size_t measure_frames(struct text packed)
{
    size_t size = 0;
    while (size < packed.size) {
        size_t frame = ZSTD_findFrameCompressedSize(packed.start + size, packed.size - size);
        if (ZSTD_isError(frame)) {
            break;
        }
        size += frame;
    }
    return size;
}

const char *envelope_open(const struct envelope *envelope, struct text packed, byte_list *body)
{
    if (XXH3_64bits(packed.start, packed.size) != envelope->checksum) {
        return "the segment doesn't match its checksum";
    }
    ARRAY_RESERVE(*body, envelope->body_size);
    body->count = envelope->body_size;
    size_t unpadded = measure_frames(packed);
    if (unpadded == 0 ||
        ZSTD_decompress(body->items, body->count, packed.start, unpadded) != body->count) {
        return "the segment doesn't unpack to its stated size";
    }
    return NULL;
}
