#include "store/embedded/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/units.h"

#define FINISHED ".corecast"
#define UNFINISHED ".part"
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#define RESERVED_BYTES ((uint64_t)64 << 20)
#define RESERVED_SHARE 8 // of a small file system

static struct short_text name_of(int64_t id, const char *suffix)
{
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%" PRId64 "%s", id, suffix);
    return name;
}

bool disk_fail(const struct disk *disk, const char *action, struct error *error)
{
    bool is_full = errno == ENOSPC || errno == EDQUOT;
    error_set(error,
              is_full ? "Free some space, or give the store a lower limit on its size."
                      : "Check the folder's path and permissions, and its disk.",
              "%s: can't %s: %s", disk->folder, action, strerror(errno));
    return error_mark(error, ERROR_UNAVAILABLE);
}

bool disk_open(struct disk *disk, const char *folder, struct error *error)
{
    *disk = (struct disk){.folder = memory_format("%s", folder), .segments = -1};
    disk->root = open(folder, FOLDER_FLAGS);
    return disk->root >= 0 || disk_fail(disk, "open the folder", error);
}

// A new folder is durable only once its parent is synced. Returns an errno, or 0.
static int make_folder(const char *path)
{
    if (mkdir(path, 0700) != 0) {
        return errno == EEXIST ? 0 : errno;
    }
    char *above = memory_format("%s/..", path);
    int parent = open(above, FOLDER_FLAGS);
    free(above);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
    return 0;
}

static int make_folders(const char *folder)
{
    char *path = memory_format("%s", folder);
    for (char *slash = strchr(path, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        make_folder(path);
        *slash = '/';
    }
    free(path);
    return make_folder(folder);
}

bool disk_open_locked(struct disk *disk, const char *folder, struct error *error)
{
    int fault = make_folders(folder);
    if (!disk_open(disk, folder, error)) {
        errno = fault;
        return fault != 0 && disk_fail(disk, "make the folder", error);
    }
    return disk_lock(disk, error);
}

bool disk_lock(struct disk *disk, struct error *error)
{
    if (flock(disk->root, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno != EWOULDBLOCK) {
        return disk_fail(disk, "lock the folder", error);
    }
    return error_set(error, "Stop that one, or give another folder.",
                     "%s: it is locked, as another corecast is using it", disk->folder) ||
           error_mark(error, ERROR_BUSY);
}

bool disk_open_segments(struct disk *disk, bool may_make, struct error *error)
{
    if (may_make && (mkdirat(disk->root, SEGMENTS_NAME, 0777) == 0 ? fsync(disk->root) != 0
                                                                   : errno != EEXIST)) {
        return disk_fail(disk, "make the folder of segments", error);
    }
    disk->segments = openat(disk->root, SEGMENTS_NAME, FOLDER_FLAGS);
    return disk->segments >= 0 || disk_fail(disk, "open the folder of segments", error);
}

void disk_close(struct disk *disk)
{
    if (disk->folder != NULL && disk->segments >= 0) {
        close(disk->segments);
    }
    if (disk->folder != NULL && disk->root >= 0) {
        close(disk->root);
    }
    free(disk->folder);
    disk->folder = NULL;
}

static bool is_allowed(const struct disk *disk)
{
    errno = disk->fault != NULL ? disk->fault() : 0;
    return errno == 0;
}

static bool write_all(const struct disk *disk, int file, struct text bytes)
{
    while (bytes.size > 0) {
        ssize_t written = is_allowed(disk) ? write(file, bytes.start, bytes.size) : -1;
        if (written < 0 && errno != EINTR) {
            return false;
        }
        bytes = text_after(bytes, MAXIMUM(written, 0));
    }
    return true;
}

bool disk_put(struct disk *disk, int64_t id, struct text bytes, struct error *error)
{
    struct short_text draft = name_of(id, UNFINISHED);
    struct short_text name = name_of(id, FINISHED);
    int folder = disk->segments;
    int file = openat(folder, draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool success = file >= 0 && write_all(disk, file, bytes) && is_allowed(disk) &&
                   fdatasync(file) == 0 && is_allowed(disk) &&
                   renameat(folder, draft.text, folder, name.text) == 0 && is_allowed(disk) &&
                   fsync(folder) == 0;
    if (!success) {
        disk_fail(disk, "write a segment", error);
        unlinkat(folder, draft.text, 0);
        unlinkat(folder, name.text, 0);
    }
    if (file >= 0) {
        close(file);
    }
    return success;
}

bool disk_get(const struct disk *disk, int64_t id, size_t size, byte_list *bytes,
              struct error *error)
{
    bytes->count = 0;
    int file = openat(disk->segments, name_of(id, FINISHED).text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT || disk_fail(disk, "open a segment", error);
    }
    ARRAY_RESERVE(*bytes, size + 1);
    ssize_t got = 1;
    while (bytes->count <= size && (got > 0 || (got < 0 && errno == EINTR))) {
        got = read(file, bytes->items + bytes->count, size + 1 - bytes->count);
        bytes->count += MAXIMUM(got, 0);
    }
    // That is how a bad sector shows, and a file system's own checksum.
    bytes->count = got < 0 ? 0 : bytes->count;
    bool success = got >= 0 || errno == EIO || disk_fail(disk, "read a segment", error);
    close(file);
    return success;
}

void disk_remove(struct disk *disk, int64_t id)
{
    unlinkat(disk->segments, name_of(id, FINISHED).text, 0);
}

void disk_set_aside(struct disk *disk, int64_t id)
{
    struct short_text name = name_of(id, FINISHED);
    char *place = memory_format(DAMAGED_NAME "/%s", name.text);
    mkdirat(disk->root, DAMAGED_NAME, 0777);
    renameat(disk->segments, name.text, disk->root, place);
    free(place);
}

bool disk_list(struct disk *disk, bool tidies, void (*visit)(void *context, int64_t id),
               void *context, struct error *error)
{
    int descriptor = openat(disk->segments, ".", FOLDER_FLAGS);
    DIR *folder = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (folder == NULL) {
        return disk_fail(disk, "list the segments", error);
    }
    for (struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        struct text name = text_of(entry->d_name);
        uint64_t id = 0;
        bool is_numbered = text_take_number(&name, INT64_MAX / 2, &id);
        if (is_numbered && text_equals(name, FINISHED)) {
            visit(context, (int64_t)id);
        } else if (is_numbered && tidies && text_equals(name, UNFINISHED)) {
            unlinkat(disk->segments, entry->d_name, 0);
        }
    }
    closedir(folder);
    return true;
}

bool disk_hold(struct disk *disk, struct error *error)
{
    return flock(disk->segments, LOCK_SH) == 0 || disk_fail(disk, "lock the segments", error);
}

bool disk_try_exclude(struct disk *disk)
{
    return flock(disk->segments, LOCK_EX | LOCK_NB) == 0;
}

void disk_release(struct disk *disk)
{
    flock(disk->segments, LOCK_UN);
}

bool disk_check_room(const struct disk *disk, struct error *error)
{
    struct statvfs system;
    if (fstatvfs(disk->root, &system) != 0) {
        return true; // writing will tell
    }
    uint64_t reserved = MINIMUM(RESERVED_BYTES, system.f_blocks * system.f_frsize / RESERVED_SHARE);
    errno = ENOSPC;
    return system.f_bavail * system.f_frsize >= reserved || disk_fail(disk, "store more", error);
}

int64_t disk_file_size(const struct disk *disk, const char *name)
{
    struct stat status;
    return fstatat(disk->root, name, &status, 0) == 0 ? status.st_size : 0;
}
