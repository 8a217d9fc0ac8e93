#include "base/unpacker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/cursor.h"
#include "base/units.h"

#define MAGIC_SIZE 4
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

enum packing {
    PACKING_NONE,
    PACKING_GZIP,
    PACKING_ZSTD,
};

struct unpacker {
    const char *name;
    int descriptor;      // -1 for bytes in memory
    uint64_t file_size;  // 0 when unknown
    uint64_t file_start; // stdin may have been read from before
    int64_t modified;
    _Atomic uint64_t bytes_read;
    uint64_t bytes_unpacked;
    bool file_ended;

    enum packing packing;
    bool wants_larger_window; // than zstd allows by default
    bool within_frame;        // a gzip member or a zstd frame has begun, and not ended
    z_stream gzip;
    ZSTD_DStream *zstd;

    struct text pending; // the part of `chunk` that is not unpacked yet
    char chunk[64 * 1024];
};

// Reads at least `wanted` bytes unless the file ends.
static bool read_file(struct unpacker *unpacker, char *buffer, size_t room, size_t wanted,
                      size_t *size, struct error *error)
{
    *size = 0;
    while (*size < wanted && !unpacker->file_ended) {
        ssize_t count = read(unpacker->descriptor, buffer + *size, room - *size);
        if (count < 0 && errno != EINTR) {
            return error_set(error,
                             errno == EISDIR ? "Name the files in it instead."
                                             : "Check the file and its disk, and try again.",
                             "%s: can't read it: %s", unpacker->name, strerror(errno));
        }
        unpacker->file_ended = count == 0;
        *size += MAXIMUM(count, 0);
    }
    unpacker->bytes_read += *size;
    return true;
}

// Refills `pending`, which must be empty.
static bool read_chunk(struct unpacker *unpacker, size_t wanted, struct error *error)
{
    unpacker->pending.start = unpacker->chunk;
    return read_file(unpacker, unpacker->chunk, sizeof unpacker->chunk, wanted,
                     &unpacker->pending.size, error);
}

static enum packing find_packing(struct text head)
{
    if (text_starts_with(head, "\x1f\x8b")) {
        return PACKING_GZIP;
    }
    struct cursor start = {.rest = head};
    uint64_t magic = cursor_read_little_endian(&start, MAGIC_SIZE);
    bool is_zstd = magic == ZSTD_MAGICNUMBER ||
                   (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    return is_zstd ? PACKING_ZSTD : PACKING_NONE;
}

bool unpacker_detect(struct text head)
{
    return find_packing(head) != PACKING_NONE;
}

static void choose_packing(struct unpacker *unpacker)
{
    unpacker->packing = find_packing(unpacker->pending);
    if (unpacker->packing == PACKING_ZSTD) {
        unpacker->zstd = ZSTD_createDStream();
    } else if (unpacker->packing == PACKING_GZIP) {
        inflateInit2(&unpacker->gzip, GZIP_WINDOW_BITS); // it fails only for want of memory
    }
}

struct unpacker *unpacker_open(const char *path, const char *name, struct error *error)
{
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_set(error,
                  errno == EACCES ? "Make it readable by this user: files that root recorded "
                                    "often aren't."
                                  : "Check the path.",
                  "%s: can't open it: %s", name, strerror(errno));
        return NULL;
    }
    return unpacker_open_descriptor(descriptor, name, error);
}

struct unpacker *unpacker_open_descriptor(int descriptor, const char *name, struct error *error)
{
    struct unpacker *unpacker = NEW(struct unpacker, 1);
    unpacker->name = name;
    unpacker->descriptor = descriptor;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        unpacker->file_size = status.st_size;
        unpacker->file_start = lseek(descriptor, 0, SEEK_CUR);
        unpacker->modified = CLAMP(status.st_mtim.tv_sec, 0, INT64_MAX / SECOND - 1) * SECOND +
                             status.st_mtim.tv_nsec;
    }
    if (!read_chunk(unpacker, MAGIC_SIZE, error)) {
        unpacker_close(unpacker);
        return NULL;
    }
    choose_packing(unpacker);
    return unpacker;
}

struct unpacker *unpacker_open_memory(struct text bytes, const char *name)
{
    struct unpacker *unpacker = NEW(struct unpacker, 1);
    unpacker->name = name;
    unpacker->descriptor = -1;
    unpacker->pending = bytes;
    unpacker->bytes_read = bytes.size;
    unpacker->file_ended = true;
    choose_packing(unpacker);
    return unpacker;
}

void unpacker_close(struct unpacker *unpacker)
{
    if (unpacker == NULL) {
        return;
    }
    if (unpacker->packing == PACKING_GZIP) {
        inflateEnd(&unpacker->gzip);
    }
    ZSTD_freeDStream(unpacker->zstd);
    if (unpacker->descriptor >= 0) {
        close(unpacker->descriptor);
    }
    free(unpacker);
}

bool unpacker_reads_packed_file(const struct unpacker *unpacker)
{
    return unpacker->packing != PACKING_NONE && unpacker->file_size > 0;
}

bool unpacker_reads_plain_file(const struct unpacker *unpacker)
{
    return unpacker->packing == PACKING_NONE && unpacker->file_size > 0;
}

size_t unpacker_read_at(const struct unpacker *unpacker, uint64_t offset, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size && offset < unpacker->file_size) {
        ssize_t count = pread(unpacker->descriptor, (char *)buffer + done, size - done,
                              (off_t)(unpacker->file_start + offset + done));
        if (count == 0 || (count < 0 && errno != EINTR)) {
            break;
        }
        done += MAXIMUM(count, 0);
    }
    return done;
}

int64_t unpacker_modified(const struct unpacker *unpacker)
{
    return unpacker->modified;
}

// Each step moves what it can from `pending` to `buffer`, and returns a fault or NULL.

static const char *step_plain(struct unpacker *unpacker, void *buffer, size_t room, size_t *size)
{
    *size = MINIMUM(room, unpacker->pending.size);
    memcpy(buffer, unpacker->pending.start, *size);
    unpacker->pending = text_after(unpacker->pending, *size);
    return NULL;
}

static const char *step_gzip(struct unpacker *unpacker, void *buffer, size_t room, size_t *size)
{
    z_stream *stream = &unpacker->gzip;
    if (!unpacker->within_frame) {
        inflateReset(stream);
    }
    stream->next_in = (Bytef *)unpacker->pending.start;
    stream->avail_in = (uInt)unpacker->pending.size;
    stream->next_out = buffer;
    stream->avail_out = (uInt)MINIMUM(room, UINT_MAX);
    int status = inflate(stream, Z_NO_FLUSH);

    unpacker->pending = (struct text){(const char *)stream->next_in, stream->avail_in};
    unpacker->within_frame = status != Z_STREAM_END;
    *size = stream->next_out - (Bytef *)buffer;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR) {
        return NULL;
    }
    return stream->msg != NULL ? stream->msg : zError(status);
}

static const char *step_zstd(struct unpacker *unpacker, void *buffer, size_t room, size_t *size)
{
    ZSTD_inBuffer from = {unpacker->pending.start, unpacker->pending.size, 0};
    ZSTD_outBuffer to = {buffer, room, 0};
    size_t status = ZSTD_decompressStream(unpacker->zstd, &to, &from);
    unpacker->pending = text_after(unpacker->pending, from.pos);
    unpacker->within_frame = status != 0;
    unpacker->wants_larger_window =
        ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge;
    *size = to.pos;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static const struct codec {
    const char *name;
    int ratio;
    const char *(*step)(struct unpacker *unpacker, void *buffer, size_t room, size_t *size);
} CODECS[] = {
    [PACKING_NONE] = {"plain", 1, step_plain},
    [PACKING_GZIP] = {"gzip", UNPACK_GZIP_RATIO, step_gzip},
    [PACKING_ZSTD] = {"zstd", UNPACK_ZSTD_RATIO, step_zstd},
};

bool unpacker_read(struct unpacker *unpacker, void *buffer, size_t room, size_t *size,
                   struct error *error)
{
    const struct codec *codec = &CODECS[unpacker->packing];
    *size = 0;
    if (unpacker->packing == PACKING_NONE && unpacker->pending.size == 0) {
        return read_file(unpacker, buffer, room, 1, size, error);
    }
    while (*size == 0) {
        if (unpacker->pending.size == 0 && !read_chunk(unpacker, 1, error)) {
            return false;
        }
        bool drained = unpacker->pending.size == 0;
        if (drained && !unpacker->within_frame) {
            return true;
        }
        const char *fault = codec->step(unpacker, buffer, room, size);
        uint64_t offset = unpacker->bytes_read - unpacker->pending.size;
        if (unpacker->wants_larger_window) {
            return error_set(error, "Unpack it first, with `zstd -d --long=31`.",
                             "%s: byte %" PRIu64 ": its zstd window is over the limit of 128 MiB",
                             unpacker->name, offset);
        }
        if (fault != NULL) {
            return error_set(error, "Copy or compress the file again.",
                             "%s: byte %" PRIu64 ": the %s data is damaged: %s", unpacker->name,
                             offset, codec->name, fault);
        }
        if (drained && *size == 0 && unpacker->within_frame) {
            return error_set(error, "Copy the file again, or wait until its writer has finished.",
                             "%s: byte %" PRIu64 ": the %s data is cut off", unpacker->name, offset,
                             codec->name);
        }
        unpacker->bytes_unpacked += *size;
        if (unpacker->bytes_unpacked > (UNPACK_ALLOWANCE_MIB << 20) + offset * codec->ratio) {
            error_set(error, "If you trust the file, unpack it first and give the result.",
                      "%s: byte %" PRIu64 ": it unpacks past the limit of %d MiB plus %d "
                      "times its packed size",
                      unpacker->name, offset, UNPACK_ALLOWANCE_MIB, codec->ratio);
            return error_mark(error, ERROR_TOO_LARGE);
        }
    }
    return true;
}

double unpacker_share_read(const struct unpacker *unpacker)
{
    if (unpacker->file_size == 0) {
        return -1;
    }
    return MINIMUM((double)unpacker->bytes_read / (double)unpacker->file_size, 1);
}

uint64_t unpacker_bytes_read(const struct unpacker *unpacker)
{
    return unpacker->bytes_read;
}
