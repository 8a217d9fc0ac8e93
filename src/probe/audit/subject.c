#include "probe/audit/subject.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/file.h"
#include "host/mounts.h"

#define PROC_FILE_LIMIT (64 << 20)
#define OWN_FILE_LIMIT (1 << 20)

// Takes over the descriptor.
static struct text read_all(struct subject *subject, int descriptor, size_t limit)
{
    file_content_free(subject->content);
    subject->content = file_read_all(descriptor, limit);
    if (subject->content.start == NULL) {
        return text_of("");
    }
    errno = 0;
    return subject->content;
}

struct text subject_read(struct subject *subject, const char *name)
{
    return read_all(subject, openat(subject->folder, name, O_RDONLY | O_CLOEXEC), PROC_FILE_LIMIT);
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
    return read_all(subject, subject_open(subject, path), OWN_FILE_LIMIT);
}
