// Strands that one statement can sum, as their types are alike.
#pragma once

#include "store/clickhouse/read/reading.h"

struct cohort {
    member_list members;
    size_t type;    // the place of the one that is asked for, or SIZE_MAX for all
    int64_t factor; // to the unit that their series list
};

// Calls `visit` for each cohort that has the type, or for NULL any type. Meanwhile, all other
// members are set aside.
bool cohorts_visit(struct reading *reading, const char *type,
                   bool (*visit)(void *context, const struct cohort *cohort), void *context);
