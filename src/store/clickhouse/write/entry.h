// An upload, as the rows that the thread which brought it has made, so that a leader only sends
// them.
#pragma once

#include "store/clickhouse/write/spelling.h"
#include "store/common/manifest.h"

struct entry {
    uint64_t series;
    struct row_facts facts;
    byte_list row;
    struct novelties words;
    struct novelties strand;
};

static inline uint64_t strand_id(uint64_t series, byte_list shape)
{
    return hash_text(bytes_text(shape), series);
}

static inline uint64_t upload_id(uint64_t strand, int64_t start, int64_t key)
{
    return hash_number((uint64_t)key, hash_number((uint64_t)start, strand));
}

// `flags` are added to the row's. Free the entry whatever the result.
bool entry_make(struct entry *entry, const struct clickhouse *store,
                const struct manifest *manifest, uint64_t flags, struct error *error);
void entry_free(struct entry *entry);

// In write.c. Remembers the marks once the rows are stored.
bool novelties_insert(struct clickhouse *store, const char *table,
                      const struct novelties *novelties, struct error *error);

// In write.c. As store_write().
bool entries_write(struct clickhouse *store, struct entry *entries, size_t count,
                   struct write_result *result, struct error *error);
