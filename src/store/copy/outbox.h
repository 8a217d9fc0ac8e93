// Rows that wait to be inserted together.
#pragma once

#include "store/clickhouse/write/entry.h"

struct outbox {
    struct clickhouse *store;
    size_t insert_size;
    struct error *error;

    struct novelties words; // of the rollups
    byte_list rollups;
    ARRAY(struct entry) entries;
    size_t entries_size;
};

// It adds a row of `uploads`, and sends everything if that makes enough.
bool outbox_add(struct outbox *outbox, const struct manifest *manifest);

bool outbox_send_if_full(struct outbox *outbox);
bool outbox_send(struct outbox *outbox);
void outbox_free(struct outbox *outbox);
