// Output files. One is either written whole or left as it was.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

// Fails if writing to `path` would replace the input, under any name. Either may be NULL or "-".
bool output_spares(const char *path, const char *input, struct error *error);

// Fails if output_write() is bound to, so that a caller can find out before the long work.
bool output_check(const char *path, struct error *error);

// Has `write` fill a temporary file, which then takes the name. A symbolic link is followed, and
// a file that is replaced keeps its permissions.
bool output_write(const char *path, void (*write)(FILE *out, const void *context),
                  const void *context, struct error *error);

// Whether the path is "-", or another name for standard output.
bool output_is_stdout(const char *path);
bool output_is_terminal(const char *path);

// The same two, but "-" is standard output, and a pipe or a character device is written to as it
// is. `size` is how many bytes a file got, and 0 for the others.
bool output_check_send(const char *path, struct error *error);
bool output_send(const char *path, void (*write)(FILE *out, const void *context),
                 const void *context, uint64_t *size, struct error *error);
