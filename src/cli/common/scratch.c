#include "cli/common/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/input.h"
#include "base/memory.h"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

// In a session of its own, it misses what is sent to the terminal's processes.
static _Noreturn void sweep(const char *folder, int lifeline)
{
    setsid();
    signal(SIGTERM, SIG_IGN);
    char byte = 0;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR) {
        // Nothing is ever written.
    }
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    _exit(0);
}

static bool start_sweeper(struct scratch *scratch)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    scratch->sweeper = fork();
    if (scratch->sweeper == 0) {
        close(ends[1]);
        sweep(scratch->folder, ends[0]);
    }
    close(ends[0]);
    scratch->lifeline = ends[1];
    return scratch->sweeper > 0;
}

bool scratch_open(struct scratch *scratch, struct error *error)
{
    const char *parent = input_temporary_folder();
    *scratch = (struct scratch){.folder = memory_format("%s/corecast-XXXXXX", parent)};
    if (mkdtemp(scratch->folder) != NULL && start_sweeper(scratch)) {
        return true;
    }
    error_set(error, "Set TMPDIR to a folder that can be written.", "can't keep a folder in %s: %s",
              parent, strerror(errno));
    rmdir(scratch->folder);
    free(scratch->folder);
    return false;
}

void scratch_close(struct scratch *scratch)
{
    close(scratch->lifeline);
    waitpid(scratch->sweeper, NULL, 0);
    free(scratch->folder);
}
