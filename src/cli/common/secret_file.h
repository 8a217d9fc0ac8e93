#pragma once

#include "base/error.h"

// Reads a small file that `flag` names. An error doesn't quote the path, as it may be the secret
// itself. A NUL follows the bytes. Free them whatever the result.
bool secret_file_read(const char *flag, const char *path, char **bytes, size_t *size,
                      struct error *error);
