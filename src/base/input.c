#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/read_ahead.h"

#define LINE_LIMIT ((size_t)INPUT_LINE_LIMIT_MIB << 20)

struct input {
    char *name;
    char *stage;
    const struct progress *progress;
    struct unpacker *unpacker;
    struct read_ahead *ahead; // NULL when this thread does the unpacking
    struct text memory;       // stands in for `buffer` when there is no unpacker
    bool ended;
    int64_t modified;
    uint64_t row_limit;

    ARRAY(char) buffer;
    size_t position; // of the next byte in `buffer`
    uint64_t offset; // of the same byte in the stream
    uint64_t lines_read;
};

struct input *input_open(const char *path, const struct progress *progress, struct error *error)
{
    struct input *input = NEW(struct input, 1);
    input->name = memory_format("%s", strcmp(path, "-") == 0 ? "stdin" : path);
    input->stage = memory_format("Reading %s", basename(input->name));
    input->progress = progress;
    ARRAY_RESERVE(input->buffer, 2 * READ_AHEAD_BLOCK_SIZE);
    input->unpacker = unpacker_open(path, input->name, error);
    if (input->unpacker == NULL) {
        input_close(input);
        return NULL;
    }
    input->modified = unpacker_modified(input->unpacker);
    // Not for a pipe: closing would have to wait until its writer next wrote.
    if (unpacker_reads_packed_file(input->unpacker)) {
        input->ahead = read_ahead_start(input->unpacker);
    }
    return input;
}

struct input *input_open_memory(struct text bytes, const char *name)
{
    struct input *input = NEW(struct input, 1);
    input->name = memory_format("%s", name);
    input->memory = bytes;
    input->ended = true;
    return input;
}

void input_close(struct input *input)
{
    if (input == NULL) {
        return;
    }
    read_ahead_stop(input->ahead);
    unpacker_close(input->unpacker);
    ARRAY_FREE(input->buffer);
    free(input->stage);
    free(input->name);
    free(input);
}

void input_set_row_limit(struct input *input, uint64_t limit)
{
    input->row_limit = limit;
}

uint64_t input_row_limit(const struct input *input)
{
    return input->row_limit;
}

const char *input_name(const struct input *input)
{
    return input->name;
}

uint64_t input_offset(const struct input *input)
{
    return input->offset;
}

uint64_t input_packed_offset(const struct input *input)
{
    return input->unpacker != NULL ? unpacker_bytes_read(input->unpacker) : input->offset;
}

static struct text buffered(const struct input *input)
{
    if (input->unpacker == NULL) {
        return text_after(input->memory, input->position);
    }
    return text_after((struct text){input->buffer.items, input->buffer.count}, input->position);
}

static bool read_block(struct input *input, size_t *size, double *share_read, struct error *error)
{
    char *room = input->buffer.items + input->buffer.count;
    if (input->ahead != NULL) {
        return read_ahead_take(input->ahead, room, size, share_read, error);
    }
    bool success = unpacker_read(input->unpacker, room, READ_AHEAD_BLOCK_SIZE, size, error);
    *share_read = unpacker_share_read(input->unpacker);
    return success;
}

static bool read_more(struct input *input, struct error *error)
{
    if (input->position > 0) {
        struct text kept = buffered(input);
        memmove(input->buffer.items, kept.start, kept.size);
        input->buffer.count = kept.size;
        input->position = 0;
    }
    ARRAY_RESERVE(input->buffer, input->buffer.count + READ_AHEAD_BLOCK_SIZE);
    size_t size = 0;
    double share_read = 0;
    if (!read_block(input, &size, &share_read, error)) {
        return false;
    }
    input->buffer.count += size;
    input->ended = size == 0;
    progress_report(input->progress, input->stage, share_read);
    return true;
}

bool input_peek(struct input *input, size_t wanted, struct text *bytes, struct error *error)
{
    while (buffered(input).size < wanted && !input->ended) {
        if (!read_more(input, error)) {
            return false;
        }
    }
    *bytes = buffered(input);
    return true;
}

void input_skip(struct input *input, size_t count)
{
    input->position += count;
    input->offset += count;
}

int64_t input_modified(const struct input *input)
{
    return input->modified;
}

static bool refuse_copy(const struct input *input, struct error *error)
{
    return error_set(error, "Set TMPDIR to a folder with room, or give the plain file by its name.",
                     "%s: can't copy it to %s, to read its end first: %s", input->name,
                     input_temporary_folder(), strerror(errno));
}

static bool copy_rest(struct input *input, int descriptor, struct error *error)
{
    struct text bytes;
    while (input_peek(input, 1, &bytes, error)) {
        if (bytes.size == 0) {
            return lseek(descriptor, 0, SEEK_SET) == 0 || refuse_copy(input, error);
        }
        ssize_t count = write(descriptor, bytes.start, bytes.size);
        if (count < 0 && errno != EINTR) {
            return refuse_copy(input, error);
        }
        input_skip(input, MAXIMUM(count, 0));
    }
    return false;
}

const char *input_temporary_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder != NULL && folder[0] != '\0' ? folder : P_tmpdir;
}

int input_open_temporary(void)
{
    char *path = memory_format("%s/corecast-XXXXXX", input_temporary_folder());
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(path);
    }
    free(path);
    return descriptor;
}

bool input_allow_reading_at(struct input *input, struct error *error)
{
    if (input->unpacker == NULL || unpacker_reads_plain_file(input->unpacker)) {
        return true;
    }
    int descriptor = input_open_temporary();
    if (descriptor < 0) {
        return refuse_copy(input, error);
    }
    if (!copy_rest(input, descriptor, error)) {
        close(descriptor);
        return false;
    }
    read_ahead_stop(input->ahead);
    input->ahead = NULL;
    unpacker_close(input->unpacker);
    input->unpacker = unpacker_open_descriptor(descriptor, input->name, error);
    input->buffer.count = 0;
    input->position = 0;
    input->offset = 0;
    input->ended = false;
    return input->unpacker != NULL;
}

size_t input_read_at(const struct input *input, uint64_t offset, void *buffer, size_t size)
{
    if (input->unpacker != NULL) {
        return unpacker_read_at(input->unpacker, offset, buffer, size);
    }
    struct text rest = text_after(input->memory, MINIMUM(offset, input->memory.size));
    size = MINIMUM(size, rest.size);
    memcpy(buffer, rest.start, size);
    return size;
}

enum line_status input_read_line(struct input *input, struct line *line, struct error *error)
{
    struct text bytes = buffered(input);
    size_t length = text_find(bytes, "\n");
    while (length == bytes.size && length <= LINE_LIMIT && !input->ended) {
        if (!input_peek(input, length + 1, &bytes, error)) {
            return LINE_FAILED;
        }
        length += text_find(text_after(bytes, length), "\n");
    }
    if (bytes.size == 0) {
        return LINE_END;
    }
    *line = (struct line){text_first(bytes, length), ++input->lines_read, length < bytes.size};
    if (length > LINE_LIMIT) {
        error_set(error, "Check that this is the right file, and that it has kept its line ends.",
                  "%s:%" PRIu64 ": the line is longer than the limit of %d MiB", input->name,
                  line->number, INPUT_LINE_LIMIT_MIB);
        return LINE_FAILED;
    }
    input_skip(input, length + line->terminated);
    return LINE_READ;
}
