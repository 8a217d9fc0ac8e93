// What `corecast serve` reads from files and its environment: tokens, and TLS's key.
#pragma once

#include "cli/server/serve_arguments.h"
#include "server/access.h"

struct serve_secrets {
    struct access_rules access;
    char *certificate; // NULL without TLS
    char *key;
};

// Free the secrets whatever the result.
bool serve_secrets_read(struct serve_secrets *secrets, const struct serve_arguments *arguments,
                        struct error *error);

// Fails if the server would be more open than the arguments say.
bool serve_secrets_check(struct serve_secrets *secrets, const struct serve_arguments *arguments,
                         const struct listener *listener, struct error *error);

void serve_secrets_free(struct serve_secrets *secrets);
