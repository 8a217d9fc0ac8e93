#include "probe/audit/limits.h"

#include <unistd.h>

struct limits limits_open(void)
{
    struct limits limits = {0};
    struct error error;
    // Without any, each process is told that its quota is unknown.
    mounts_read(HOST_ROOT, &limits.mounts, &error);
    return limits;
}

struct process_limits limits_read(struct limits *limits, struct subject *subject)
{
    struct text listing = subject_read(subject, "cgroup");
    uint32_t id = intern_find(&limits->cgroups, listing.start, listing.size);
    if (id != NO_ID) {
        return limits->known.items[id];
    }
    struct cgroup cgroup = {0};
    cgroup.places[CGROUP_QUOTA] = mount_place_process(
        mounts_find_job(&limits->mounts, CGROUP_QUOTA), HOST_ROOT, subject->pid, CGROUP_QUOTA);
    int64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    int64_t limit = mounts_read_memory_limit(&limits->mounts, HOST_ROOT, subject->pid);
    struct process_limits found = {.memory_bytes = (uint64_t)MINIMUM(installed, limit)};
    found.is_known = cgroup.places[CGROUP_QUOTA].folder != NULL;
    cgroup_read(&cgroup, &found.cpu);
    cgroup_free(&cgroup);
    // A process that has just exited says nothing of the others in its cgroup.
    if (found.is_known && !process_is_exiting(HOST_ROOT, subject->pid)) {
        intern_add(&limits->cgroups, listing.start, listing.size);
        ARRAY_PUSH(limits->known, found);
    }
    return found;
}

void limits_close(struct limits *limits)
{
    mounts_free(&limits->mounts);
    intern_free(&limits->cgroups);
    ARRAY_FREE(limits->known);
}
