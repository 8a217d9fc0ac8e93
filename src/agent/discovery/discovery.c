#include "agent/discovery/discovery.h"

#include <fnmatch.h>

#include "agent/discovery/labelling.h"
#include "base/intern.h"
#include "host/mounts.h"

#define MOST_PROCESSES_SEARCHED 256
#define MOST_ENVIRONMENTS 4

struct aged_process {
    uint64_t start;
    int32_t pid;
};

char *discovery_name_top(const char *root, const char *path, struct error *error)
{
    struct cgroup cgroup = {0};
    mount_list mounts = {0};
    char *name = NULL;
    if (cgroup_find_by_path(root, path, &cgroup, error) && mounts_read(root, &mounts, error)) {
        const struct cgroup_mount *mount = mounts_find_folder(&mounts, cgroup.members);
        const char *rest = path_below(cgroup.members, mount->point);
        bool starts_at_top = strcmp(mount->top, "/") == 0 && rest[0] != '\0';
        name = memory_format("%s%s", starts_at_top ? "" : mount->top, rest);
    }
    mounts_free(&mounts);
    cgroup_free(&cgroup);
    return name;
}

static bool process_belongs(const struct discovery *discovery, const struct placement *placement,
                            int32_t pid)
{
    struct placement own;
    bool is_elsewhere = placement_of_process(discovery->root, pid, discovery->top, &own) &&
                        strcmp(own.cgroup, placement->cgroup) != 0;
    placement_free(&own);
    return !is_elsewhere;
}

static void usage_forget(struct cgroup *cgroup)
{
    free(cgroup->places[CGROUP_USAGE].folder);
    cgroup->places[CGROUP_USAGE] = (struct cgroup_place){0};
}

static int compare_by_age(const void *left, const void *right)
{
    const struct aged_process *a = left;
    const struct aged_process *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->pid, b->pid);
}

// A cgroup's usage counts any services that lie below it too, and is then left out.
static id_list oldest_list(const struct discovery *discovery, const struct placement *placement,
                           struct description *description)
{
    id_list pids = {0};
    cgroup_list_processes(&description->cgroup, &pids);
    description->processes = pids.count;
    pids.count = MINIMUM(pids.count, MOST_PROCESSES_SEARCHED);
    ARRAY(struct aged_process) aged = {0};
    ARRAY_EACH (pid, pids) {
        uint64_t start = UINT64_MAX;
        process_read_start(discovery->root, *pid, &start);
        if (process_belongs(discovery, placement, *pid)) {
            ARRAY_PUSH(aged, (struct aged_process){start, *pid});
        } else {
            description->processes--;
            usage_forget(&description->cgroup);
        }
    }
    ARRAY_SORT(aged, compare_by_age);
    pids.count = 0;
    for (size_t index = 0; index < MINIMUM(aged.count, MOST_ENVIRONMENTS); index++) {
        ARRAY_PUSH(pids, aged.items[index].pid);
    }
    ARRAY_FREE(aged);
    return pids;
}

static bool globs_match(const glob_list *globs, const char *service, const char *cgroup)
{
    ARRAY_EACH (glob, *globs) {
        if (fnmatch(*glob, service, 0) == 0 || fnmatch(*glob, cgroup, 0) == 0) {
            return true;
        }
    }
    return false;
}

void discovery_describe(const struct discovery *discovery, const struct placement *placement,
                        int32_t pid, struct description *description)
{
    *description = (struct description){0};
    // A unit that only systemd's own tree has is still under the limits of the cgroups it shares.
    struct error unused;
    id_list pids = {0};
    if (cgroup_find_by_path(discovery->root, placement->cgroup, &description->cgroup, &unused)) {
        pids = oldest_list(discovery, placement, description);
    } else if (cgroup_find_by_process(discovery->root, pid, &description->cgroup, &unused)) {
        usage_forget(&description->cgroup);
    }
    if (pids.count == 0) {
        ARRAY_PUSH(pids, pid);
        description->processes = 1;
    }
    description->leader = pids.items[0];
    bool is_service = labelling_apply(discovery, placement, &pids, &description->labels);
    ARRAY_FREE(pids);

    const char *name = labels_get(&description->labels, LABEL_SERVICE);
    description->is_wanted = is_service &&
                             !globs_match(&discovery->excludes, name, placement->cgroup) &&
                             (discovery->includes.count == 0 ||
                              globs_match(&discovery->includes, name, placement->cgroup));
}

void description_free(struct description *description)
{
    labels_free(&description->labels);
    cgroup_free(&description->cgroup);
}

static int compare_found(const void *left, const void *right)
{
    const struct found_service *a = left;
    const struct found_service *b = right;
    static const char *const keys[] = {LABEL_SERVICE, LABEL_INSTANCE};
    for (size_t index = 0; index < COUNT_OF(keys); index++) {
        int order = strcmp(labels_get(&a->description.labels, keys[index]),
                           labels_get(&b->description.labels, keys[index]));
        if (order != 0) {
            return order;
        }
    }
    return strcmp(a->placement.cgroup, b->placement.cgroup);
}

found_list discovery_list(const struct discovery *discovery)
{
    found_list list = {0};
    struct intern_table seen = {0};
    id_list pids = {0};
    process_list_all(discovery->root, &pids);
    ARRAY_EACH (pid, pids) {
        struct found_service found = {0};
        size_t known = seen.entries.count;
        if (placement_of_process(discovery->root, *pid, discovery->top, &found.placement) &&
            intern_add_text(&seen, found.placement.cgroup) == known) {
            discovery_describe(discovery, &found.placement, *pid, &found.description);
        }
        if (found.description.is_wanted) {
            ARRAY_PUSH(list, found);
        } else {
            description_free(&found.description);
            placement_free(&found.placement);
        }
    }
    ARRAY_FREE(pids);
    intern_free(&seen);
    ARRAY_SORT(list, compare_found);
    return list;
}

void found_list_free(found_list *list)
{
    ARRAY_EACH (found, *list) {
        description_free(&found->description);
        placement_free(&found->placement);
    }
    ARRAY_FREE(*list);
}
