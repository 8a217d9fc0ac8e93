// Writes the protobuf wire format into memory, a field at a time. All zeroes is an empty message.
#pragma once

#include "base/bytes.h"

struct protobuf_writer {
    byte_list bytes;
};

// Left out if it is 0, as in proto3. A negative int32 or int64 is cast.
void protobuf_write_number(struct protobuf_writer *writer, uint32_t field, uint64_t value);
void protobuf_write_fixed64(struct protobuf_writer *writer, uint32_t field, uint64_t value);

// Written even if it is 0 or empty, as a member of a oneof or of a repeated field must be.
void protobuf_write_choice(struct protobuf_writer *writer, uint32_t field, uint64_t value);
void protobuf_write_bytes(struct protobuf_writer *writer, uint32_t field, struct text bytes);

// Starts a nested message or a packed list. Pass the result to protobuf_close(), innermost first.
size_t protobuf_open(struct protobuf_writer *writer, uint32_t field);
void protobuf_close(struct protobuf_writer *writer, size_t opened);

// The items of a packed list.
void protobuf_pack_number(struct protobuf_writer *writer, uint64_t value);
void protobuf_pack_fixed64(struct protobuf_writer *writer, uint64_t value);

// Adds fields that another writer made.
void protobuf_append(struct protobuf_writer *writer, struct text fields);

// It lives until the next write.
static inline struct text protobuf_written(const struct protobuf_writer *writer)
{
    return bytes_text(writer->bytes);
}

void protobuf_writer_free(struct protobuf_writer *writer);
