// Reading files that belong to someone else. They are never mapped: that would count as resident
// memory, and a file that shrank would kill the reader.
#pragma once

#include <sys/stat.h>

#include "base/text.h"

// Opens `path`, relative to `directory`, only if it is a regular file: opening a FIFO or a device
// can block or have effects. `flags` is 0 or O_NOFOLLOW. Returns -1 and sets errno on failure.
int file_open_regular(int directory, const char *path, int flags, struct stat *status);

// Closes the descriptor unless it is -1, and makes it -1.
void file_close(int *descriptor);

// Returns how many bytes there were.
size_t file_read_some(int descriptor, uint64_t offset, void *buffer, size_t size);
bool file_read_exactly(int descriptor, uint64_t offset, void *buffer, size_t size);

// The string that starts here, cut at 4 KiB; NULL if it is empty. Release it with free().
char *file_read_string(int descriptor, uint64_t offset);

// Reads to the end, and closes the descriptor, which may be -1. A NUL follows the bytes. `start` is
// NULL, and errno says why, on failure or past `limit` bytes. Release it with file_content_free().
struct text file_read_all(int descriptor, size_t limit);

// The same for a path, if that is a regular file.
struct text file_read_regular(const char *path, size_t limit);
void file_content_free(struct text content);

// Where the next bytes that aren't a hole begin, or `end` if there are none before it. Holes cost
// their owner nothing, and would cost a reader as much as any other bytes.
uint64_t file_skip_holes(int descriptor, uint64_t offset, uint64_t end);

// How many of its `size` bytes lie in holes.
uint64_t file_measure_holes(int descriptor, uint64_t size);

bool file_is_unchanged(const struct stat *before, const struct stat *after);

// What follows the last slash.
const char *file_base_name(const char *path);
