#include "base/protobuf_writer.h"

#include "base/protobuf.h"

void protobuf_pack_number(struct protobuf_writer *writer, uint64_t value)
{
    bytes_append_varint(&writer->bytes, value);
}

void protobuf_pack_fixed64(struct protobuf_writer *writer, uint64_t value)
{
    for (size_t index = 0; index < sizeof value; index++) {
        ARRAY_PUSH(writer->bytes, (char)(value >> (8 * index)));
    }
}

void protobuf_append(struct protobuf_writer *writer, struct text fields)
{
    bytes_append_text(&writer->bytes, fields);
}

void protobuf_write_choice(struct protobuf_writer *writer, uint32_t field, uint64_t value)
{
    protobuf_pack_number(writer, PROTOBUF_TAG(field, PROTOBUF_VARINT));
    protobuf_pack_number(writer, value);
}

void protobuf_write_number(struct protobuf_writer *writer, uint32_t field, uint64_t value)
{
    if (value != 0) {
        protobuf_write_choice(writer, field, value);
    }
}

void protobuf_write_fixed64(struct protobuf_writer *writer, uint32_t field, uint64_t value)
{
    if (value != 0) {
        protobuf_pack_number(writer, PROTOBUF_TAG(field, PROTOBUF_FIXED64));
        protobuf_pack_fixed64(writer, value);
    }
}

void protobuf_write_bytes(struct protobuf_writer *writer, uint32_t field, struct text bytes)
{
    protobuf_pack_number(writer, PROTOBUF_TAG(field, PROTOBUF_BYTES));
    protobuf_pack_number(writer, bytes.size);
    protobuf_append(writer, bytes);
}

// Most lengths take one byte, so that much is kept for it, and longer contents are moved.
size_t protobuf_open(struct protobuf_writer *writer, uint32_t field)
{
    protobuf_write_bytes(writer, field, text_of(""));
    return writer->bytes.count;
}

void protobuf_close(struct protobuf_writer *writer, size_t opened)
{
    size_t size = writer->bytes.count - opened;
    char length[VARINT_SIZE_LIMIT];
    size_t further = bytes_put_varint(length, size) - length - 1;
    if (further > 0) {
        ARRAY_RESERVE(writer->bytes, writer->bytes.count + further);
        memmove(writer->bytes.items + opened + further, writer->bytes.items + opened, size);
        writer->bytes.count += further;
    }
    memcpy(writer->bytes.items + opened - 1, length, further + 1);
}

void protobuf_writer_free(struct protobuf_writer *writer)
{
    ARRAY_FREE(writer->bytes);
}
