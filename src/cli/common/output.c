#include "cli/common/output.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool output_is_input(const char *path, const char *input)
{
    struct stat written;
    struct stat source;
    int failed = strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &source) : stat(input, &source);
    failed |= strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, &written) : stat(path, &written);
    return failed == 0 && S_ISREG(written.st_mode) && written.st_dev == source.st_dev &&
           written.st_ino == source.st_ino;
}

bool output_spares(const char *path, const char *input, struct error *error)
{
    if (path == NULL || input == NULL) {
        return true;
    }
    // An input may not exist yet, as when the service that `verify` runs is to write it.
    bool has_same_name = strcmp(path, input) == 0 && strcmp(path, "-") != 0;
    return (!has_same_name && !output_is_input(path, input)) ||
           error_set(error, "Give -o another name.",
                     "%s is an input, and the output would replace it", input);
}

// The file that a link leads to, or else the path as it is. Release it with free().
static char *path_resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    return resolved != NULL ? resolved : memory_format("%s", path);
}

// A name beside the target, since a rename can't cross file systems. Release it with free().
static char *path_beside(const char *target, const char *name)
{
    char *copy = memory_format("%s", target);
    char *beside = memory_format("%s/%s", dirname(copy), name);
    free(copy);
    return beside;
}

static bool output_refuse(const char *path, int cause, struct error *error)
{
    return error_set(error, "Give -o a path in a folder that you can write to, and that has room.",
                     "can't write %s: %s", path, strerror(cause));
}

bool output_check(const char *path, struct error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT) {
        return output_refuse(path, errno, error);
    }
    // A rename would replace a device or a pipe, not write to it.
    if (exists && !S_ISREG(status.st_mode)) {
        return error_set(error, "Give -o a file's name.", "can't write %s: it isn't a regular file",
                         path);
    }
    char *target = path_resolve(path);
    char *folder = path_beside(target, ".");
    bool allowed = access(folder, W_OK | X_OK) == 0 && (!exists || access(target, W_OK) == 0);
    int cause = errno;
    free(folder);
    free(target);
    return allowed || output_refuse(path, cause, error);
}

static mode_t permissions_for(const char *target)
{
    struct stat status;
    if (stat(target, &status) == 0) {
        return status.st_mode & ACCESSPERMS;
    }
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

// Closes the descriptor. Returns 0, or the errno of the first failure.
static int descriptor_fill(int descriptor, void (*write)(FILE *, const void *), const void *context)
{
    FILE *out = fdopen(descriptor, "w");
    if (out == NULL) {
        int cause = errno;
        close(descriptor);
        return cause;
    }
    write(out, context);
    int cause = 0;
    if (fflush(out) != 0 || ferror(out) || fsync(descriptor) != 0) {
        cause = errno != 0 ? errno : EIO;
    }
    return fclose(out) != 0 && cause == 0 ? errno : cause;
}

// Returns 0, or the errno of the first failure.
static int target_replace(const char *target, void (*write)(FILE *, const void *),
                          const void *context)
{
    char *temporary = path_beside(target, ".corecast-XXXXXX");
    int descriptor = mkstemp(temporary);
    int cause = errno;
    if (descriptor >= 0) {
        memory_guard_file(temporary);
        fchmod(descriptor, permissions_for(target)); // some file systems have no permissions
        cause = descriptor_fill(descriptor, write, context);
        if (cause == 0 && rename(temporary, target) != 0) {
            cause = errno;
        }
        if (cause != 0) {
            unlink(temporary);
        }
        memory_guard_file(NULL);
    }
    free(temporary);
    return cause;
}

bool output_write(const char *path, void (*write)(FILE *out, const void *context),
                  const void *context, struct error *error)
{
    if (!output_check(path, error)) {
        return false;
    }
    // Ctrl-C waits until the temporary file is gone.
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    char *target = path_resolve(path);
    int cause = target_replace(target, write, context);
    free(target);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause == 0 || output_refuse(path, cause, error);
}

bool output_is_stdout(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_is_terminal(const char *path)
{
    return output_is_stdout(path) && isatty(STDOUT_FILENO);
}

static bool path_is_stream(const char *path)
{
    struct stat status;
    return output_is_stdout(path) ||
           (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

bool output_check_send(const char *path, struct error *error)
{
    return path_is_stream(path) || output_check(path, error);
}

static bool stream_fill(const char *path, void (*write)(FILE *, const void *), const void *context,
                        struct error *error)
{
    bool is_stdout = output_is_stdout(path);
    FILE *out = is_stdout ? stdout : fopen(path, "we");
    if (out == NULL) {
        return output_refuse(path, errno, error);
    }
    write(out, context);
    bool good = (fflush(out) == 0 && !ferror(out)) ||
                output_refuse(is_stdout ? "standard output" : path, errno, error);
    if (!is_stdout) {
        fclose(out);
    }
    return good;
}

bool output_send(const char *path, void (*write)(FILE *out, const void *context),
                 const void *context, uint64_t *size, struct error *error)
{
    *size = 0;
    if (path_is_stream(path)) {
        return stream_fill(path, write, context, error);
    }
    if (!output_write(path, write, context, error)) {
        return false;
    }
    struct stat status;
    *size = stat(path, &status) == 0 ? status.st_size : 0;
    return true;
}
