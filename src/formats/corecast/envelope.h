// What is around every segment: a header, two checksums and zstd.
// See docs/reference/file-format.md.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#define ENVELOPE_MAGIC                                                                             \
    "\x89"                                                                                         \
    "CCAST\r\n"
#define ENVELOPE_HEADER_SIZE 36
#define ENVELOPE_VERSION 1
#define ENVELOPE_SIZE_LIMIT ((size_t)256 << 20) // of a body, packed or not

// Reading a segment may take this many bytes of memory for each byte of its packed body. A writer
// pads a body that packs better, so no honest file is refused and no small one is a bomb.
#define ENVELOPE_EXPANSION_LIMIT 1024

struct body {
    byte_list bytes;
    ARRAY(size_t) column_ends; // where the statistics of the bytes change
    uint64_t weight;           // the memory that its rows take once they are read
    // Worth more work, as it will be kept long. Its calls are recalled, and each long column is
    // packed by itself, so its columns shouldn't repeat each other.
    bool packs_hard;
};

struct envelope {
    uint32_t version; // the oldest that can read it
    bool is_last;     // of its recording
    uint32_t sequence;
    uint32_t packed_size;
    uint32_t body_size;
    uint64_t checksum;
};

void body_free(struct body *body);

// Replaces `sealed` with a whole segment. `level` is zstd's. Fails if the body is over the limit.
bool envelope_seal(const struct body *body, uint32_t sequence, bool is_last, int level,
                   byte_list *sealed);

// These two return what is wrong, or NULL. `header` has ENVELOPE_HEADER_SIZE bytes.
const char *envelope_read_header(struct text header, struct envelope *envelope);
const char *envelope_open(const struct envelope *envelope, struct text packed, byte_list *body);
