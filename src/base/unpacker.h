// The bytes of a file, unpacked if they are gzip or zstd. Readers use it through base/input.h.
#pragma once

#include "base/error.h"
#include "base/text.h"

// A file may unpack to this allowance, plus a ratio times the packed bytes read so far. So a
// long recording of any size passes, and a compression bomb is stopped near its start.
#define UNPACK_ALLOWANCE_MIB 32
#define UNPACK_GZIP_RATIO 250
#define UNPACK_ZSTD_RATIO 4000

struct unpacker;

// Whether the bytes start as gzip or zstd does.
bool unpacker_detect(struct text head);

// "-" is stdin. `name` is for messages, and must outlive the unpacker. NULL on failure.
struct unpacker *unpacker_open(const char *path, const char *name, struct error *error);
// The same for bytes in memory, under 4 GiB, which must outlive the unpacker too. Never NULL.
struct unpacker *unpacker_open_memory(struct text bytes, const char *name);
// The same for a file that is open, from where it stands. Takes over the descriptor.
struct unpacker *unpacker_open_descriptor(int descriptor, const char *name, struct error *error);
void unpacker_close(struct unpacker *unpacker); // accepts NULL

// Whether this is gzip or zstd in a regular file.
bool unpacker_reads_packed_file(const struct unpacker *unpacker);

// Whether this is a regular file that isn't packed. Only then can it be read out of turn.
bool unpacker_reads_plain_file(const struct unpacker *unpacker);

// Reads bytes out of turn, and returns how many there were.
size_t unpacker_read_at(const struct unpacker *unpacker, uint64_t offset, void *buffer,
                        size_t size);

// When the file was last written, since the epoch. 0 if it isn't a regular one.
int64_t unpacker_modified(const struct unpacker *unpacker);

// Writes up to `room` bytes, and sets `size` to how many. That is 0 only at the end.
bool unpacker_read(struct unpacker *unpacker, void *buffer, size_t room, size_t *size,
                   struct error *error);

// The share of the file that has been read, or -1 when its size is unknown.
double unpacker_share_read(const struct unpacker *unpacker);

// How many of the file's own bytes have been read. Any thread may ask.
uint64_t unpacker_bytes_read(const struct unpacker *unpacker);
