#include "host/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

int file_open_regular(int directory, const char *path, int flags, struct stat *status)
{
    int handle = openat(directory, path, O_PATH | O_CLOEXEC | flags);
    if (handle < 0) {
        return -1;
    }
    int descriptor = -1;
    int failure = EINVAL;
    if (fstat(handle, status) == 0 && S_ISREG(status->st_mode)) {
        char same_file[40];
        snprintf(same_file, sizeof same_file, "/proc/self/fd/%d", handle);
        descriptor = open(same_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        failure = errno;
    }
    close(handle);
    errno = failure;
    return descriptor;
}

void file_close(int *descriptor)
{
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

size_t file_read_some(int descriptor, uint64_t offset, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(descriptor, (char *)buffer + done, size - done, offset + done);
        if (count > 0) {
            done += count;
        } else if (count == 0 || errno != EINTR) {
            break;
        }
    }
    return done;
}

bool file_read_exactly(int descriptor, uint64_t offset, void *buffer, size_t size)
{
    return file_read_some(descriptor, offset, buffer, size) == size;
}

char *file_read_string(int descriptor, uint64_t offset)
{
    char bytes[4096];
    size_t size = strnlen(bytes, file_read_some(descriptor, offset, bytes, sizeof bytes));
    return size == 0 ? NULL : memory_format("%.*s", (int)size, bytes);
}

size_t file_read_proc(int32_t pid, const char *name, char *buffer, size_t room)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = descriptor < 0 ? 0 : file_read_some(descriptor, 0, buffer, room - 1);
    file_close(&descriptor);
    buffer[size] = '\0';
    return size;
}

bool file_is_unchanged(const struct stat *before, const struct stat *after)
{
    return before->st_size == after->st_size && before->st_mtim.tv_sec == after->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == after->st_mtim.tv_nsec;
}

const char *file_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash == NULL ? path : slash + 1;
}
