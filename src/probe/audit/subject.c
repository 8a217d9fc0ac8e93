#include "probe/audit/subject.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/file.h"
#include "host/mounts.h"

#define READ_SIZE 16384
#define PROC_FILE_LIMIT (64 << 20)
#define OWN_FILE_LIMIT (1 << 20)

// Takes over the descriptor.
static struct text read_all(byte_list *buffer, int descriptor, size_t limit)
{
    if (descriptor < 0) {
        return text_of("");
    }
    buffer->count = 0;
    ssize_t size = 0;
    do {
        buffer->count += size;
        ARRAY_RESERVE(*buffer, buffer->count + READ_SIZE + 1);
        size = TEMP_FAILURE_RETRY(read(descriptor, buffer->items + buffer->count, READ_SIZE));
    } while (size > 0 && buffer->count < limit);
    int failure = size < 0 ? errno : 0;
    close(descriptor);
    errno = failure;
    buffer->count = size == 0 ? buffer->count : 0;
    buffer->items[buffer->count] = '\0';
    return (struct text){buffer->items, buffer->count};
}

struct text subject_read(struct subject *subject, const char *name)
{
    return read_all(&subject->buffer, openat(subject->folder, name, O_RDONLY | O_CLOEXEC),
                    PROC_FILE_LIMIT);
}

char *subject_read_link(const struct subject *subject, const char *name)
{
    char target[PATH_MAX];
    ssize_t size = readlinkat(subject->folder, name, target, sizeof target);
    return size <= 0 ? NULL : memory_format("%.*s", (int)size, target);
}

int subject_open(const struct subject *subject, const char *path)
{
    // After a chroot, /proc's paths start with the new root.
    char *top = subject_read_link(subject, "root");
    const char *inside = top == NULL ? NULL : path_below(path, top);
    free(top);
    int root = openat(subject->folder, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int handle = (int)syscall(SYS_openat2, root, inside == NULL ? path : inside, &how, sizeof how);
    file_close(&root);
    char name[40];
    snprintf(name, sizeof name, "/proc/self/fd/%d", handle);
    struct stat status;
    int descriptor = file_open_regular(AT_FDCWD, name, 0, &status);
    file_close(&handle);
    return descriptor;
}

struct text subject_read_own(struct subject *subject, const char *path)
{
    return read_all(&subject->buffer, subject_open(subject, path), OWN_FILE_LIMIT);
}
