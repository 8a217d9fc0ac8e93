// Holds a group's new series and strands against the limits. Servers that admit some at the same
// moment may pass a limit by that many.
#pragma once

#include "store/clickhouse/write/entry.h"

struct admission {
    size_t series_count;         // in the store; counted only if the group brings a new one
    struct intern_table strands; // those of the group's series
    struct intern_table series;
    number_list shapes; // how many each of `series` has
};

// It is asked only of entries that have a row for their strand. Free it whatever the result.
bool admission_load(struct admission *admission, struct clickhouse *store, number_list *series,
                    struct error *error);
bool admission_admit(struct admission *admission, struct clickhouse *store,
                     const struct entry *entry, struct error *error);
void admission_free(struct admission *admission);

// Also notes the number for /metrics.
bool admission_count_series(struct clickhouse *store, const struct progress *progress,
                            size_t *count, struct error *error);
