#include "host/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"

#define READ_SIZE 4096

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

// The files of /proc and /sys claim a size of zero, so only reading finds their end.
struct text file_read_all(int descriptor, size_t limit)
{
    if (descriptor < 0) {
        return (struct text){0};
    }
    ARRAY(char) content = {0};
    ssize_t size = 0;
    do {
        content.count += size;
        ARRAY_RESERVE(content, content.count + READ_SIZE + 1);
        size_t room = content.capacity - content.count - 1;
        size = TEMP_FAILURE_RETRY(read(descriptor, content.items + content.count, room));
    } while (size > 0 && content.count + size <= limit);
    int failure = size < 0 ? errno : EFBIG;
    close(descriptor);
    if (size != 0) {
        free(content.items);
        errno = failure;
        return (struct text){0};
    }
    content.items[content.count] = '\0';
    return (struct text){content.items, content.count};
}

struct text file_read_regular(const char *path, size_t limit)
{
    struct stat status;
    return file_read_all(file_open_regular(AT_FDCWD, path, 0, &status), limit);
}

void file_content_free(struct text content)
{
    free((void *)content.start);
}

uint64_t file_skip_holes(int descriptor, uint64_t offset, uint64_t end)
{
    off_t data = lseek(descriptor, (off_t)offset, SEEK_DATA);
    if (data < 0) {
        return errno == ENXIO ? end : offset;
    }
    return CLAMP((uint64_t)data, offset, end);
}

uint64_t file_measure_holes(int descriptor, uint64_t size)
{
    uint64_t total = 0;
    for (uint64_t offset = 0; offset < size;) {
        uint64_t hole = (uint64_t)lseek(descriptor, (off_t)offset, SEEK_HOLE);
        if (hole >= size) {
            break;
        }
        offset = MAXIMUM(file_skip_holes(descriptor, hole, size), MAXIMUM(hole, offset) + 1);
        total += offset - hole;
    }
    return total;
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
