#include "cli/common/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"

#define SIZE_LIMIT_GIB 8

// Returns 0 or an errno.
static int copy_all(int from, int to)
{
    char block[65536];
    for (uint64_t total = 0; total <= (uint64_t)SIZE_LIMIT_GIB << 30;) {
        ssize_t size = read(from, block, sizeof block);
        if (size <= 0) {
            return size == 0 ? 0 : errno;
        }
        ssize_t written = write(to, block, size);
        if (written != size) {
            return written < 0 ? errno : ENOSPC;
        }
        total += size;
    }
    return EFBIG;
}

static int fill(struct spool *spool, const char *path, bool is_stdin)
{
    spool->descriptor = input_open_temporary();
    if (spool->descriptor < 0) {
        return errno;
    }
    int from = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0) {
        return errno;
    }
    int cause = copy_all(from, spool->descriptor);
    if (is_stdin) {
        return cause == 0 && dup2(spool->descriptor, STDIN_FILENO) < 0 ? errno : cause;
    }
    close(from);
    free(spool->path);
    spool->path = memory_format("/dev/fd/%d", spool->descriptor);
    return cause;
}

bool spool_open(struct spool *spool, const char *path, struct error *error)
{
    *spool = (struct spool){.path = memory_format("%s", path), .descriptor = -1};
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat status;
    // What is wrong with anything else is for its reader to say.
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0 ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
        spool->start = is_stdin ? lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;
        return true;
    }
    int cause = fill(spool, path, is_stdin);
    return cause == 0 ||
           error_set(error, "Save it to a file and give that, or set TMPDIR to a folder with room.",
                     "%s: can't keep a copy of the pipe, of %d GiB at most: %s",
                     is_stdin ? "stdin" : path, SIZE_LIMIT_GIB, strerror(cause));
}

void spool_rewind(const struct spool *spool)
{
    if (strcmp(spool->path, "-") == 0) {
        lseek(STDIN_FILENO, spool->start, SEEK_SET);
    }
}

void spool_close(struct spool *spool)
{
    if (spool->descriptor >= 0) {
        close(spool->descriptor);
    }
    free(spool->path);
}
