#include "formats/corecast/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_ATTEMPTS 1000

static bool refuse(const struct destination *destination, int cause, struct error *error)
{
    const char *remedy = "Give a file's name in a folder that you can write to.";
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
        remedy = destination->size > 0 && destination->temporary == NULL
                     ? "Make room, or write to another disk. What was written so far can be read."
                     : "Make room, or write to another disk.";
    } else if (cause == EPIPE || cause == ENXIO) {
        remedy = "Start the pipe's reader first, and keep it running.";
    }
    return error_set(error, remedy, "can't write %s: %s", destination->name, strerror(cause));
}

static char *folder_of(const char *path)
{
    char *copy = memory_format("%s", path);
    char *folder = memory_format("%s", dirname(copy));
    free(copy);
    return folder;
}

static bool open_stream(struct destination *destination, const char *path, struct error *error)
{
    // Without O_NONBLOCK, opening a pipe that nobody reads would hang.
    destination->descriptor = path == NULL
                                  ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (destination->descriptor < 0) {
        return refuse(destination, errno, error);
    }
    if (isatty(destination->descriptor)) {
        return error_set(error, "Give a file's name, or redirect the output.",
                         "can't write %s: it is a terminal, and the recording is binary",
                         destination->name);
    }
    return path == NULL || fcntl(destination->descriptor, F_SETFL, 0) == 0 ||
           refuse(destination, errno, error);
}

// Beside the target, since a rename can't cross file systems. mkstemp() would ignore the umask.
static bool open_temporary(struct destination *destination, struct error *error)
{
    char *folder = folder_of(destination->target);
    int cause = EEXIST;
    for (int attempt = 0; cause == EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        char *name = memory_format("%s/.corecast-%d-%d", folder, (int)getpid(), attempt);
        destination->descriptor = open(name, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, DEFFILEMODE);
        cause = destination->descriptor < 0 ? errno : 0;
        if (cause == 0) {
            destination->temporary = name;
            memory_guard_file(name);
        } else {
            free(name);
        }
    }
    free(folder);
    return cause == 0 || refuse(destination, cause, error);
}

bool destination_open(struct destination *destination, const char *path, struct error *error)
{
    bool is_stdout = strcmp(path, "-") == 0;
    *destination = (struct destination){.descriptor = -1};
    destination->name = memory_format("%s", is_stdout ? "standard output" : path);
    if (is_stdout) {
        return open_stream(destination, NULL, error);
    }
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT || path[0] == '\0' || text_ends_with(text_of(path), "/")) {
            return refuse(destination, errno, error);
        }
        if (lstat(path, &status) == 0) {
            return error_set(error, "Remove the link, or give the name of the file that it means.",
                             "can't write %s: it is a link to a file that doesn't exist", path);
        }
        destination->target = memory_format("%s", path);
        return open_temporary(destination, error);
    }
    if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)) {
        return open_stream(destination, path, error);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(error, "Give a file's name, such as service.corecast.",
                         "can't write %s: it is %s", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "neither a file nor a pipe");
    }
    destination->target = realpath(path, NULL);
    if (destination->target == NULL || access(destination->target, W_OK) != 0) {
        return refuse(destination, errno, error);
    }
    if (!open_temporary(destination, error)) {
        return false;
    }
    fchmod(destination->descriptor, status.st_mode & ACCESSPERMS); // not every file system can
    return true;
}

// Returns 0 or an errno. A reader that has gone is an error here, and not a signal.
static int write_all(int descriptor, struct text *bytes)
{
    sigset_t pipe_signal;
    sigset_t before;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
    int cause = 0;
    while (cause == 0 && bytes->size > 0) {
        ssize_t written = write(descriptor, bytes->start, bytes->size);
        if (written > 0) {
            *bytes = text_after(*bytes, written);
        } else if (written == 0 || errno != EINTR) {
            cause = written == 0 ? ENOSPC : errno;
        }
    }
    if (cause == EPIPE) {
        sigtimedwait(&pipe_signal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
}

bool destination_append(struct destination *destination, struct text bytes, struct error *error)
{
    if (destination->is_torn) {
        return error_set(error, "What was written before that can be read.",
                         "can't write %s: an earlier write failed halfway", destination->name);
    }
    struct text left = bytes;
    int cause = write_all(destination->descriptor, &left);
    if (cause == 0) {
        destination->size += bytes.size;
        return true;
    }
    off_t whole = (off_t)destination->size;
    destination->is_torn =
        left.size < bytes.size &&
        (destination->target == NULL || ftruncate(destination->descriptor, whole) != 0 ||
         lseek(destination->descriptor, whole, SEEK_SET) != whole);
    return refuse(destination, cause, error);
}

// A folder that can't be read can't be synced, and the file is whole all the same.
static void sync_folder(const char *path)
{
    char *folder = folder_of(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
    free(folder);
}

bool destination_publish(struct destination *destination, struct error *error)
{
    if (destination->target == NULL) {
        return true;
    }
    if (fsync(destination->descriptor) != 0) {
        return refuse(destination, errno, error);
    }
    if (destination->temporary == NULL) {
        return true;
    }
    if (rename(destination->temporary, destination->target) != 0) {
        return refuse(destination, errno, error);
    }
    memory_guard_file(NULL);
    free(destination->temporary);
    destination->temporary = NULL;
    sync_folder(destination->target);
    return true;
}

void destination_close(struct destination *destination)
{
    if (destination->descriptor >= 0) {
        close(destination->descriptor);
    }
    if (destination->temporary != NULL) {
        unlink(destination->temporary);
        memory_guard_file(NULL);
    }
    free(destination->temporary);
    free(destination->target);
    free(destination->name);
    *destination = (struct destination){.descriptor = -1};
}
