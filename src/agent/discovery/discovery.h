// Finds a host's services, and labels them from what the host itself knows. Nothing is asked over a
// network.
#pragma once

#include "agent/discovery/placement.h"
#include "host/cgroup.h"
#include "store/labels.h"

typedef ARRAY(const char *) glob_list;

struct discovery {
    const char *root;       // as in host/process.h
    const char *files_root; // the folder that holds the host's run/ and var/
    const char *top;        // the name of the cgroup to keep within: "/" for all
    const char *host;
    label_set labels; // for every service, in place of any that it has

    // Shell patterns for a service's name or its cgroup's. No `includes` means all.
    glob_list includes;
    glob_list excludes;
};

// Release it with description_free().
struct description {
    label_set labels;
    struct cgroup cgroup; // to read its limit from; all zeroes when it can't be seen from here
    int32_t leader;       // its oldest process
    size_t processes;
    bool is_wanted; // by the patterns, and it is more than a pod's sandbox
};

// The name of a cgroup that is given as a folder or by its name. Release it with free().
char *discovery_name_top(const char *root, const char *path, struct error *error);

// `pid` is one of its processes.
void discovery_describe(const struct discovery *discovery, const struct placement *placement,
                        int32_t pid, struct description *description);
void description_free(struct description *description);

struct found_service {
    struct placement placement;
    struct description description;
};
typedef ARRAY(struct found_service) found_list;

// The wanted services that have processes now, by name and instance.
found_list discovery_list(const struct discovery *discovery);
void found_list_free(found_list *list);
