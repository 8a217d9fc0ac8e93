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

// Defines the readers for CONNECTION_FLAGS, in a command whose arguments have such a `field`.
// NOLINTBEGIN(bugprone-macro-parentheses): a member's name can't be in parentheses
#define CONNECTION_READERS(type, field)                                                            \
    FLAG_TEXT(read_server, type, field.server)                                                     \
    FLAG_TEXT(read_token_file, type, field.token_file)                                             \
    FLAG_TEXT(read_ca_file, type, field.ca_file)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
#define CONNECTION_FLAGS \
    {"server", 0, "a URL, such as http://127.0.0.1:4040", read_server}, \
    {"token-file", 0, "a file that holds the token", read_token_file}, \
    {"ca-file", 0, "a file of certificates in PEM", read_ca_file}
// clang-format on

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
