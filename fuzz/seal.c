#include "seal.h"

#include "pieces.h"
#include "promises.h"

#define MARK "\n--segment"
#define ROW_MEMORY ((uint64_t)256 << 10) // that even the smallest segment's rows may take

enum {
    IS_LAST = 1,
    FOLLOWS_GAP = 2,
};

byte_list seal_segments(struct text open)
{
    byte_list bytes = {0};
    struct text start = piece_take(&open, MARK);
    bytes_append(&bytes, start.start, start.size);
    for (uint32_t sequence = 0; open.size > 0;) {
        int flags = (uint8_t)open.start[0];
        open = text_after(open, 1);
        struct text plain = piece_take(&open, MARK);
        struct body body = {.bytes = {(char *)plain.start, plain.size, plain.size},
                            .weight = ROW_MEMORY + plain.size * 64};
        byte_list segment = {0};
        sequence += (flags & FOLLOWS_GAP) != 0;
        REQUIRE(envelope_seal(&body, sequence, flags & IS_LAST, 1, &segment));
        sequence = flags & IS_LAST ? 0 : sequence + 1;
        bytes_append(&bytes, segment.items, segment.count);
        ARRAY_FREE(segment);
    }
    return bytes;
}

static bool take_segment(struct text *sealed, struct envelope *envelope, byte_list *body)
{
    if (sealed->size < ENVELOPE_HEADER_SIZE ||
        envelope_read_header(text_first(*sealed, ENVELOPE_HEADER_SIZE), envelope) != NULL ||
        envelope->version > ENVELOPE_VERSION ||
        envelope->packed_size > sealed->size - ENVELOPE_HEADER_SIZE) {
        return false;
    }
    struct text packed = {sealed->start + ENVELOPE_HEADER_SIZE, envelope->packed_size};
    *sealed = text_after(*sealed, ENVELOPE_HEADER_SIZE + packed.size);
    return envelope_open(envelope, packed, body) == NULL;
}

byte_list unseal_segments(struct text sealed)
{
    byte_list bytes = {0};
    size_t start = text_find(sealed, ENVELOPE_MAGIC);
    bytes_append(&bytes, sealed.start, start);
    sealed = text_after(sealed, start);
    struct envelope envelope;
    byte_list body = {0};
    while (take_segment(&sealed, &envelope, &body)) {
        bytes_append(&bytes, MARK, strlen(MARK));
        ARRAY_PUSH(bytes, envelope.is_last ? IS_LAST : 0);
        bytes_append(&bytes, body.items, body.count);
    }
    ARRAY_FREE(body);
    return bytes;
}
