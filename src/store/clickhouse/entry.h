// An upload, as the rows that the thread which brought it has made, so that a leader only sends
// them.
#pragma once

#include "store/clickhouse/spelling.h"
#include "store/common/manifest.h"

struct entry {
    uint64_t series;
    struct row_facts facts;
    byte_list row;
    struct novelties words;
    struct novelties strand;
};

// `flags` are added to the row's. Free the entry whatever the result.
bool entry_make(struct entry *entry, const struct clickhouse *store,
                const struct manifest *manifest, uint64_t flags, struct error *error);
void entry_free(struct entry *entry);

// In write.c. As store_write().
bool entries_write(struct clickhouse *store, struct entry *entries, size_t count,
                   struct write_result *result, struct error *error);
