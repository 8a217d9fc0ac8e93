// Gives a service its labels. Its instance lasts as long as a person would call it the same one:
// through the restarts of a unit, of a container, and of a pod's containers.
#pragma once

#include "agent/discovery/discovery.h"

// `pids` are its oldest processes, oldest first, and at least one. False for a pod's sandbox.
bool labelling_apply(const struct discovery *discovery, const struct placement *placement,
                     const id_list *pids, label_set *labels);
