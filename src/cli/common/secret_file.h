// Tokens, passwords and keys, which come from files or the environment, never from a flag.
#pragma once

#include "base/error.h"

// Reads a small file that `flag` names. An error doesn't quote the path, as it may be the secret
// itself. A NUL follows the bytes. Free them whatever the result.
bool secret_file_read(const char *flag, const char *path, char **bytes, size_t *size,
                      struct error *error);

// A "token" or a "password": one line, from the file if `path` isn't NULL, and else from the
// variable. It is NULL if that isn't set, or is empty. Free it whatever the result.
bool secret_read_line(const char *noun, const char *flag, const char *path, const char *variable,
                      char **line, struct error *error);
