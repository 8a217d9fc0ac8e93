// Lets an input be read more than once. A pipe's bytes are kept in a temporary file without a name.
#pragma once

#include "base/error.h"

struct spool {
    char *path;     // to read in the input's place
    int descriptor; // of the temporary file, or -1
    long start;     // where standard input stood
};

// Close it even after a failure.
bool spool_open(struct spool *spool, const char *path, struct error *error);

// Call it before each reading.
void spool_rewind(const struct spool *spool);

void spool_close(struct spool *spool);
