// What a container's runtime and the kubelet keep on disk about it. No daemon is asked.
#pragma once

#include "agent/discovery/placement.h"

// What isn't known is NULL.
struct container {
    char *name;    // in a pod, the name that the pod gives it
    char *service; // of Compose or Swarm
    char *image;
    char *pod;
    char *namespace;
    bool is_sandbox;     // it only holds its pod's namespaces
    bool has_neighbours; // its pod has other containers
};

// `root` is the folder that holds the host's run/ and var/.
void container_read(const char *root, const struct placement *placement,
                    struct container *container);
void container_free(struct container *container);
