#include "cli/common/connection.h"

#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/common/secret_file.h"
#include "store/remote/remote.h"

#define TOKEN_VARIABLE "CORECAST_TOKEN"
#define TOKEN_SIZE_LIMIT 8192
#define REPLY_LIMIT ((size_t)1 << 30)
#define READ_TIMEOUT (600 * SECOND)

FLAG_TEXT(read_server, struct connection_arguments, server)
FLAG_TEXT(read_token_file, struct connection_arguments, token_file)
FLAG_TEXT(read_ca_file, struct connection_arguments, ca_file)

struct flag_group connection_flags(struct connection_arguments *arguments)
{
    static const struct flag flags[] = {
        {"server", 0, "a URL, such as http://127.0.0.1:4040", read_server},
        {"token-file", 0, "a file that holds the token", read_token_file},
        {"ca-file", 0, "a file of certificates in PEM", read_ca_file},
    };
    return FLAG_GROUP(flags, arguments);
}

static bool is_token(const char *text)
{
    size_t size = 0;
    while ((uint8_t)text[size] > ' ' && (uint8_t)text[size] <= '~') {
        size++;
    }
    return text[size] == '\0' && size <= TOKEN_SIZE_LIMIT;
}

// An error never quotes the token.
static bool set_token(struct http_client *client, const char *path, struct error *error)
{
    char *token = NULL;
    bool good = secret_read_line("token", "--token-file", path, TOKEN_VARIABLE, &token, error);
    if (good && token != NULL) {
        good = is_token(token) ||
               error_set(error, "Put one token there, in ASCII without spaces, and nothing else.",
                         "%s holds more than a token", path != NULL ? path : TOKEN_VARIABLE);
        http_client_set_token(client, token);
    }
    free(token);
    return good;
}

static bool set_ca_file(struct http_client *client, const char *path, struct error *error)
{
    if (path == NULL) {
        return true;
    }
    http_client_set_ca_file(client, path);
    return access(path, R_OK) == 0 ||
           error_set(error, "Give --ca-file a file of certificates in PEM.", "can't read %s: %s",
                     path, strerror(errno));
}

struct http_client *connection_open(const struct connection_arguments *arguments, int64_t timeout,
                                    struct error *error)
{
    struct http_client *client = http_client_new(arguments->server, timeout, REPLY_LIMIT, error);
    if (client == NULL || !set_token(client, arguments->token_file, error) ||
        !set_ca_file(client, arguments->ca_file, error)) {
        http_client_free(client);
        return NULL;
    }
    return client;
}

struct store *connection_open_store(const struct connection_arguments *arguments,
                                    struct error *error)
{
    struct http_client *client = connection_open(arguments, READ_TIMEOUT, error);
    return client != NULL ? remote_open(client) : NULL;
}
