// Which service a process belongs to, as far as the names of its cgroups tell.
#pragma once

#include "base/text.h"
#include "host/process.h"

#define CONTAINER_ID_SIZE 64
#define POD_ID_LIMIT 36

enum service_kind {
    SERVICE_CGROUP, // any other cgroup that has processes of its own
    SERVICE_UNIT,   // of systemd, with the cgroups below it
    SERVICE_CONTAINER,
    SERVICE_POD, // one of its containers
};

// Release it with placement_free().
struct placement {
    enum service_kind kind;
    char *cgroup; // the service's, as /proc/PID/cgroup names it
    char container[CONTAINER_ID_SIZE + 1];
    char pod[POD_ID_LIMIT + 1];
};

// `top` is the name of the cgroup to keep within. False for a cgroup outside it, for the host's own
// top cgroup, and for a container's monitor.
bool placement_of_cgroup(struct text name, const char *top, struct placement *placement);

// Of a process's cgroups in several trees, the deepest counts. False too when it is gone.
bool placement_of_process(const char *root, int32_t pid, const char *top,
                          struct placement *placement);

void placement_free(struct placement *placement);

// "cgroup", "unit", "container" or "pod".
const char *service_kind_name(enum service_kind kind);
