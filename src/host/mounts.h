// Where the cgroup trees are mounted, and which folder a cgroup's name stands for.
#pragma once

#include "host/cgroup.h"

struct cgroup_mount {
    char *point; // with the root in front
    char *top;   // the name of the cgroup at `point`, which in a container is often not "/"
    char *options;
    int version;
};
typedef ARRAY(struct cgroup_mount) mount_list;

// Fails when there are none.
bool mounts_read(const char *root, mount_list *mounts, struct error *error);
void mounts_free(mount_list *mounts);

// "cpu" for CGROUP_QUOTA, and so on.
const char *mounts_name_controller(enum cgroup_job job);

// The v1 tree with the job's controller, else the v2 tree, else NULL.
const struct cgroup_mount *mounts_find_job(const mount_list *mounts, enum cgroup_job job);

// The tree that holds this real path, or NULL.
const struct cgroup_mount *mounts_find_folder(const mount_list *mounts, const char *folder);

// The folder of a cgroup, by its name or by a process in it. It is NULL where the tree has no such
// cgroup, or `mount` is NULL.
struct cgroup_place mount_place_name(const struct cgroup_mount *mount, const char *name);
struct cgroup_place mount_place_process(const struct cgroup_mount *mount, const char *root,
                                        int32_t pid, enum cgroup_job job);

// The lowest of the process's cgroup and its parents, in bytes. INT64_MAX when none is known.
int64_t mounts_read_memory_limit(const mount_list *mounts, const char *root, int32_t pid);

struct cgroup_place place_copy(const struct cgroup_place *place);

// Makes it its parent. False at the top of the mount.
bool place_ascend(struct cgroup_place *place);

// The rest of `path` if it is `folder` or lies inside it, else NULL.
const char *path_below(const char *path, const char *folder);
