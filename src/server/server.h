// Serves groups of routes on a store: checks access, queues each request in its lane, and turns
// errors into statuses.
#pragma once

#include "server/access.h"

struct server_options {
    const struct listener *listener; // the server takes it over
    const char *certificate;         // PEM text, or NULL for no TLS
    const char *key;
    const struct route_group *const *groups; // ends with NULL
    const struct access_rules *access;
    struct store *store;
    size_t body_limit;
    size_t memory_limit; // a quarter of it is for bodies and replies
    bool shows_files;    // its services stand for local files, and the page calls them so
    // Told of refusals, a few a second at most. The line may quote a request. Called from any
    // thread, and must not block.
    void (*log)(const char *line);
};

// What the options point to must outlive the server. Its threads take no signals.
struct server *server_start(const struct server_options *options, struct error *error);

const char *server_url(const struct server *server);

// In Prometheus's text format.
void server_write_metrics(FILE *out, const struct server *server);

// Answers what was accepted, but for forecasts and long queries, and frees the server.
void server_stop(struct server *server);
