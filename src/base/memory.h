// Allocation. Inputs are bounded by stated limits where they are read, so running out of memory
// is not something a caller can mend: these functions end the process instead of returning NULL.
// allocator.c does the same for what libraries allocate.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

// Says that memory has run out, and exits with status 1.
void memory_exhausted(void) __attribute__((noreturn));

// Names the half-written file to remove if memory runs out. There is one at most; NULL for none.
void memory_guard_file(const char *path);

// Zeroed room for `count` items. Never NULL, even for none. Release it with free().
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));

// Like realloc(), for `count` items. New room is not zeroed.
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

// Formatted text. Release it with free().
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

// A stream that writes to memory. It must not move while it is open.
struct memory_stream {
    FILE *out;
    char *bytes;
    size_t size; // set by flushing or closing
    size_t capacity;
};

FILE *memory_stream_open(struct memory_stream *stream) __attribute__((returns_nonnull));
// What was written, with a NUL after it. Release it with free().
char *memory_stream_close(struct memory_stream *stream) __attribute__((returns_nonnull));

#define NEW(type, count) ((type *)memory_new((count), sizeof(type)))
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MINIMUM(MAXIMUM(value, low), high)
#define COUNT_OF(items) (sizeof(items) / sizeof((items)[0]))
