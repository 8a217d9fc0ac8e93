// Cutting an input into what a target needs.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "promises.h"

// Takes what comes before the mark, and the mark. Without one it takes all.
static inline struct text piece_take(struct text *rest, const char *mark)
{
    struct text piece = text_first(*rest, text_find(*rest, mark));
    *rest = text_after(*rest, piece.size);
    text_take(rest, mark);
    return piece;
}

// A block of its own with no room to spare, so that ASan sees any read beyond it.
static inline struct text piece_copy(struct text piece)
{
    char *copy = malloc(piece.size); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    return (struct text){piece.size > 0 ? memcpy(copy, piece.start, piece.size) : copy, piece.size};
}

static inline void piece_free(struct text copy)
{
    free((char *)copy.start);
}

// Up to the first NUL. Release it with free().
static inline char *piece_string(struct text piece)
{
    return strndup(piece.start, piece.size);
}

struct piece_file {
    int descriptor;
    char path[32];
};

// For what reads only from a path. Close its descriptor.
static inline struct piece_file piece_file_open(struct text piece)
{
    struct piece_file file = {.descriptor = memfd_create("input", 0)};
    REQUIRE(write(file.descriptor, piece.start, piece.size) == (ssize_t)piece.size);
    snprintf(file.path, sizeof file.path, "/dev/fd/%d", file.descriptor);
    return file;
}
