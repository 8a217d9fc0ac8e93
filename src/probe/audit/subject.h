// One process, held by its folder in /proc so that a later one with the same id is never read.
#pragma once

#include "base/text.h"

struct subject {
    int32_t pid;
    int folder;
    struct text content; // of the last file read; release it with file_content_free()
};

// A file of its folder, with a NUL after it, until the next is read. Empty, with errno, on failure.
struct text subject_read(struct subject *subject, const char *name);

// Where a link of its folder leads, or NULL. Release it with free().
char *subject_read_link(const struct subject *subject, const char *name);

// Opens a regular file by a path that /proc gave, in the process's own mount namespace. No link
// leads out of its root. Returns -1 on failure.
int subject_open(const struct subject *subject, const char *path);

// The same, to read a small file as subject_read() does.
struct text subject_read_own(struct subject *subject, const char *path);
