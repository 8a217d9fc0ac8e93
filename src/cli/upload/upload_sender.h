// Sends bodies to a server's upload route, and keeps account of what it stored.
#pragma once

#include <jansson.h>

#include "cli/common/connection.h"
#include "server/ingest/holding.h"

struct upload_sender {
    struct http_client *client;
    const char *service;
    const label_set *labels;
    int64_t patience; // how long one body is tried again while the server is busy
    const struct progress *progress;

    // What the replies said.
    note_list warnings;
    json_t *uploads;
    uint64_t stored;
    uint64_t repeats;
};

// What is empty, NULL or 0 isn't sent.
struct upload_body {
    struct text bytes;
    const char *file;
    const char *instance; // unless the labels have one
    const char *digest;
    struct dating dating;
};

// The error's kind is ERROR_TOO_LARGE if smaller bodies might pass.
bool upload_send(struct upload_sender *sender, const struct upload_body *body, struct error *error);
