// How a command reaches a server. The token comes from --token-file or CORECAST_TOKEN, and so is
// never on a command line.
#pragma once

#include "options/flags.h"
#include "store/remote/api_call.h"
#include "store/store.h"

struct connection_arguments {
    const char *server; // its URL; NULL when not given
    const char *token_file;
    const char *ca_file;
};

struct flag_group connection_flags(struct connection_arguments *arguments);

#define CONNECTION_HELP                                                                            \
    "  --server URL             such as http://127.0.0.1:4040\n"                                   \
    "  --token-file FILE        holds the token; or set CORECAST_TOKEN\n"                          \
    "  --ca-file FILE           trust this certificate for https\n"

// A client that sends the token with each request, for api_call(). NULL on failure.
struct http_client *connection_open(const struct connection_arguments *arguments, int64_t timeout,
                                    struct error *error);

// The server's store, to read from. NULL on failure.
struct store *connection_open_store(const struct connection_arguments *arguments,
                                    struct error *error);
