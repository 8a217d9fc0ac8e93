// Reading files that belong to someone else. They are never mapped: that would count as resident
// memory, and a file that shrank would kill the reader.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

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

// The start of /proc/PID/NAME, followed by a NUL. Returns its size, which is 0 on failure.
size_t file_read_proc(int32_t pid, const char *name, char *buffer, size_t room);

bool file_is_unchanged(const struct stat *before, const struct stat *after);

// What follows the last slash.
const char *file_base_name(const char *path);
