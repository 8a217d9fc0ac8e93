#include "host/mounts.h"

#include <unistd.h>

#include "host/pseudo_file.h"

const char *mounts_name_controller(enum cgroup_job job)
{
    static const char *const names[CGROUP_JOB_COUNT] = {
        [CGROUP_QUOTA] = "cpu",
        [CGROUP_USAGE] = "cpuacct",
        [CGROUP_CPUSET] = "cpuset",
        [CGROUP_EVENTS] = "perf_event",
    };
    return names[job];
}

// mountinfo writes blanks and backslashes in octal, as \040.
static char *unescape_path(const char *root, struct text path)
{
    size_t size = strlen(root);
    char *plain = NEW(char, size + path.size + 1);
    memcpy(plain, root, size + 1);
    while (path.size > 0) {
        const char *next = path.start;
        bool escaped = path.size >= 4 && next[0] == '\\';
        plain[size++] =
            escaped ? (next[1] - '0') * 64 + (next[2] - '0') * 8 + (next[3] - '0') : next[0];
        path = text_after(path, escaped ? 4 : 1);
    }
    return plain;
}

// "37 36 0:33 /top /sys/fs/cgroup/cpu rw,relatime shared:9 - cgroup cgroup rw,cpu"
static void add_mount(const char *root, struct text line, mount_list *mounts)
{
    for (int column = 0; column < 3; column++) {
        text_take_word(&line);
    }
    struct text top = text_take_word(&line);
    struct text point = text_take_word(&line);
    if (!text_take_through(&line, " - ")) {
        return;
    }
    struct text type = text_take_word(&line);
    if (!text_equals(type, "cgroup") && !text_equals(type, "cgroup2")) {
        return;
    }
    text_take_word(&line);
    ARRAY_PUSH(*mounts, (struct cgroup_mount){
                            .point = unescape_path(root, point),
                            .top = unescape_path("", top),
                            .options = unescape_path("", line),
                            .version = text_equals(type, "cgroup") ? 1 : 2,
                        });
}

bool mounts_read(const char *root, mount_list *mounts, struct error *error)
{
    char *content = pseudo_file_read("%s/proc/self/mountinfo", root);
    struct text rest = text_of(content == NULL ? "" : content);
    while (rest.size > 0) {
        add_mount(root, pseudo_file_take(&rest, "\n"), mounts);
    }
    free(content);
    return mounts->count > 0 ||
           error_set(error, "Mount one, as with `mount -t cgroup2 none /sys/fs/cgroup`.",
                     "no cgroup file system is mounted");
}

void mounts_free(mount_list *mounts)
{
    ARRAY_EACH (mount, *mounts) {
        free(mount->point);
        free(mount->top);
        free(mount->options);
    }
    ARRAY_FREE(*mounts);
}

static const struct cgroup_mount *find_controller(const mount_list *mounts, const char *controller)
{
    const struct cgroup_mount *best = NULL;
    ARRAY_EACH (mount, *mounts) {
        if (mount->version == 1 && !pseudo_file_lists(text_of(mount->options), ",", controller)) {
            continue;
        }
        // Of two mounts of one tree, the one that starts higher shows more.
        if (best == NULL || mount->version < best->version ||
            (mount->version == best->version && strlen(mount->top) < strlen(best->top))) {
            best = mount;
        }
    }
    return best;
}

const struct cgroup_mount *mounts_find_job(const mount_list *mounts, enum cgroup_job job)
{
    return find_controller(mounts, mounts_name_controller(job));
}

const char *path_below(const char *path, const char *folder)
{
    size_t size = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    bool inside = strncmp(path, folder, size) == 0 && (path[size] == '\0' || path[size] == '/');
    return inside ? path + size : NULL;
}

const struct cgroup_mount *mounts_find_folder(const mount_list *mounts, const char *folder)
{
    const struct cgroup_mount *best = NULL;
    ARRAY_EACH (mount, *mounts) {
        if (path_below(folder, mount->point) != NULL &&
            (best == NULL || strlen(mount->point) >= strlen(best->point))) {
            best = mount;
        }
    }
    return best;
}

struct cgroup_place mount_place_name(const struct cgroup_mount *mount, const char *name)
{
    const char *rest = mount == NULL ? NULL : path_below(name, mount->top);
    // A cgroup outside our cgroup namespace is named like "/../other".
    if (rest == NULL || pseudo_file_lists(text_of(rest), "/", "..")) {
        return (struct cgroup_place){0};
    }
    struct text inside = text_of(rest);
    while (text_ends_with(inside, "/")) {
        inside.size--;
    }
    char *folder = memory_format("%s%.*s", mount->point, (int)inside.size, inside.start);
    char *members = memory_format("%s/cgroup.procs", folder);
    bool exists = access(members, F_OK) == 0;
    free(members);
    if (!exists) {
        free(folder);
        return (struct cgroup_place){0};
    }
    return (struct cgroup_place){folder, strlen(mount->point), mount->version};
}

// Its lines are like "4:cpu,cpuacct:/name" for v1, and "0::/name" for v2.
static struct cgroup_place place_process(const struct cgroup_mount *mount, const char *root,
                                         int32_t pid, const char *controller)
{
    struct cgroup_place place = {0};
    char *content = mount == NULL ? NULL : pseudo_file_read("%s/proc/%d/cgroup", root, pid);
    struct text rest = text_of(content == NULL ? "" : content);
    while (content != NULL && rest.size > 0 && place.folder == NULL) {
        struct text line = pseudo_file_take(&rest, "\n");
        pseudo_file_take(&line, ":");
        struct text controllers = pseudo_file_take(&line, ":");
        if (mount->version == 2 ? controllers.size == 0
                                : pseudo_file_lists(controllers, ",", controller)) {
            char *name = memory_format("%.*s", (int)line.size, line.start);
            place = mount_place_name(mount, name);
            free(name);
        }
    }
    free(content);
    return place;
}

struct cgroup_place mount_place_process(const struct cgroup_mount *mount, const char *root,
                                        int32_t pid, enum cgroup_job job)
{
    return place_process(mount, root, pid, mounts_name_controller(job));
}

int64_t mounts_read_memory_limit(const mount_list *mounts, const char *root, int32_t pid)
{
    struct cgroup_place place =
        place_process(find_controller(mounts, "memory"), root, pid, "memory");
    const char *name = place.version == 2 ? "memory.max" : "memory.limit_in_bytes";
    int64_t least = INT64_MAX;
    for (bool more = place.folder != NULL; more; more = place_ascend(&place)) {
        int64_t limit = least;
        pseudo_file_read_number(place.folder, name, &limit);
        least = MINIMUM(least, limit);
    }
    free(place.folder);
    return least;
}

struct cgroup_place place_copy(const struct cgroup_place *place)
{
    struct cgroup_place copy = *place;
    copy.folder = place->folder == NULL ? NULL : memory_format("%s", place->folder);
    return copy;
}

bool place_ascend(struct cgroup_place *place)
{
    char *slash = strrchr(place->folder + place->mount_size, '/');
    if (slash != NULL) {
        *slash = '\0';
    }
    return slash != NULL;
}
