// What lies under the formats: protobuf's wire format, gzip and zstd.
#include "base/input.h"
#include "base/protobuf.h"
#include "base/unpacker.h"
#include "pieces.h"
#include "promises.h"
#include "targets.h"

#define DEPTH_LIMIT 8
#define NUMBER_LIMIT 100
#define UNPACKED_LIMIT ((size_t)2 << 20)

static bool is_within(struct text part, struct text whole)
{
    return part.size == 0 ||
           (part.start >= whole.start && part.start + part.size <= whole.start + whole.size);
}

static void read_repeated(const struct protobuf_field *field)
{
    static const enum protobuf_type types[] = {PROTOBUF_VARINT, PROTOBUF_FIXED64, PROTOBUF_FIXED32};
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        number_list list = {0};
        protobuf_append_numbers(field, types[index], NUMBER_LIMIT, &list);
        REQUIRE(list.count <= NUMBER_LIMIT + 1);
        ARRAY_FREE(list);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it
static void walk_message(struct text bytes, int depth)
{
    struct cursor message = {.rest = bytes};
    struct cursor partial = message;
    struct protobuf_field field;
    struct protobuf_field same;
    while (protobuf_read_field(&message, &field)) {
        REQUIRE(is_within(field.bytes, bytes));
        REQUIRE(protobuf_read_partial_field(&partial, &same));
        REQUIRE(same.tag == field.tag && same.value == field.value);
        read_repeated(&field);
        if (depth < DEPTH_LIMIT && field.bytes.size > 0) {
            walk_message(field.bytes, depth + 1);
        }
    }
    REQUIRE(!protobuf_read_partial_field(&partial, &same) || is_within(same.bytes, bytes));
    uint64_t numbers[4];
    REQUIRE(protobuf_read_numbers(bytes, numbers, COUNT_OF(numbers)) == !message.failed);
    REQUIRE(!protobuf_is_numbers(bytes, COUNT_OF(numbers)) || !message.failed);
}

void fuzz_protobuf(struct text input)
{
    walk_message(input, 0);
}

// How many bytes there are, or SIZE_MAX if they are refused or pass the limit.
static size_t unpack(struct text packed)
{
    static char room[4099]; // it ends within blocks
    struct error error = {0};
    struct unpacker *unpacker = unpacker_open_memory(packed, "the input");
    bool success = true;
    size_t total = 0;
    for (size_t size = 1; success && size > 0 && total <= UNPACKED_LIMIT; total += size) {
        success = unpacker_read(unpacker, room, sizeof room, &size, &error);
    }
    unpacker_close(unpacker);
    return require_explained(success, &error) && total <= UNPACKED_LIMIT ? total : SIZE_MAX;
}

// The same bytes as the lines of a file, which another thread unpacks.
static void require_lines(struct text packed, size_t size)
{
    struct piece_file file = piece_file_open(packed);
    struct error error = {0};
    struct input *input = input_open(file.path, NULL, &error);
    REQUIRE_WORKS(input != NULL, error);
    struct line line;
    enum line_status status = LINE_READ;
    size_t total = 0;
    while ((status = input_read_line(input, &line, &error)) == LINE_READ) {
        total += line.text.size + line.terminated;
    }
    // If a frame's last block is empty, zstd checks its stated size only with room for all of it.
    bool may_fail = size >= (size_t)INPUT_LINE_LIMIT_MIB << 20 ||
                    strstr(error.cause, "the zstd data is damaged") != NULL;
    REQUIRE(status == LINE_END ? total == size : may_fail);
    input_close(input);
    close(file.descriptor);
}

void fuzz_unpacker(struct text input)
{
    size_t size = unpack(input);
    if (size != SIZE_MAX && unpacker_detect(input)) {
        require_lines(input, size);
    }
}
