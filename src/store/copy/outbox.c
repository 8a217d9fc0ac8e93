#include "store/copy/outbox.h"

#include "store/clickhouse/schema.h"

#define ENTRY_LIMIT 8192

bool outbox_add(struct outbox *outbox, const struct manifest *manifest)
{
    struct entry entry;
    bool success = entry_make(&entry, outbox->store, manifest, ROW_IS_COPIED, outbox->error);
    outbox->entries_size += entry.row.count + entry.words.rows.count + entry.strand.rows.count;
    ARRAY_PUSH(outbox->entries, entry);
    return success && outbox_send_if_full(outbox);
}

bool outbox_send_if_full(struct outbox *outbox)
{
    size_t size = outbox->entries_size + outbox->rollups.count + outbox->words.rows.count;
    return (size < outbox->insert_size && outbox->entries.count < ENTRY_LIMIT) ||
           outbox_send(outbox);
}

// Rollups go first. A server that rolls their hours up then starts from them.
bool outbox_send(struct outbox *outbox)
{
    struct clickhouse *store = outbox->store;
    struct write_result result;
    bool success =
        novelties_insert(store, "words", &outbox->words, outbox->error) &&
        schema_insert(&store->engine, "rollups", outbox->rollups, outbox->error) &&
        entries_write(store, outbox->entries.items, outbox->entries.count, &result, outbox->error);
    outbox_free(outbox);
    return success;
}

void outbox_free(struct outbox *outbox)
{
    novelties_free(&outbox->words);
    ARRAY_FREE(outbox->rollups);
    ARRAY_EACH (entry, outbox->entries) {
        entry_free(entry);
    }
    ARRAY_FREE(outbox->entries);
    outbox->entries_size = 0;
}
