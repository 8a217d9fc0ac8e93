// How many replicas a service has, from when its series were alive. Rules: docs/reference/fleet.md.
#pragma once

#include "range/forecast/windows.h"

// How an instance is seen. An agent and an SDK may have different names for one.
enum view {
    VIEW_TIMELINES = 1,
    VIEW_SUMS = 2
};

struct replica_life {
    interval_list alive;
    unsigned views;
};

// All zeroes is empty.
struct replica_roll {
    struct intern_table names;
    ARRAY(struct replica_life) named;
    interval_list unnamed;
};

// `instance` is a series' label, and may be empty. It reorders `alive`.
void replicas_add(struct replica_roll *roll, const char *instance, enum view view,
                  interval_list *alive);

// Fills in what the usage says of instances and replicas. It must know what was `seen`.
void replicas_count(const struct replica_roll *roll, struct range_usage *usage);

void replicas_free(struct replica_roll *roll);
