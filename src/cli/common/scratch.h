// A temporary folder that goes however the process ends, by SIGKILL too.
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct scratch {
    char *folder;
    pid_t sweeper;
    int lifeline; // the sweeper acts once this closes
};

// It forks, so call it before starting threads or opening sockets.
bool scratch_open(struct scratch *scratch, struct error *error);

// Returns once the folder is gone.
void scratch_close(struct scratch *scratch);
