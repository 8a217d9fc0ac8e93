#include "cli/common/connection.h"

#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "store/remote/remote.h"

#define TOKEN_VARIABLE "CORECAST_TOKEN"
#define TOKEN_SIZE_LIMIT 8192
#define REPLY_LIMIT ((size_t)1 << 30)
#define READ_TIMEOUT (600 * SECOND)

// An error never quotes the token.
static bool set_token(struct http_client *client, struct text token, const char *origin,
                      struct error *error)
{
    bool is_word = token.size <= TOKEN_SIZE_LIMIT;
    text_take(&token, "\ufeff");
    token = text_trim(token);
    for (size_t index = 0; index < token.size; index++) {
        is_word &= (uint8_t)token.start[index] > ' ' && (uint8_t)token.start[index] <= '~';
    }
    if (token.size == 0 || !is_word) {
        return error_set(error, "Put one token there, in ASCII without spaces, and nothing else.",
                         "%s %s", origin, token.size == 0 ? "is empty" : "holds more than a token");
    }
    char *copy = memory_format("%.*s", (int)token.size, token.start);
    http_client_set_token(client, copy);
    free(copy);
    return true;
}

static bool find_token(struct http_client *client, const char *path, struct error *error)
{
    if (path == NULL) {
        const char *token = getenv(TOKEN_VARIABLE);
        return token == NULL || token[0] == '\0' ||
               set_token(client, text_of(token), TOKEN_VARIABLE, error);
    }
    char bytes[TOKEN_SIZE_LIMIT + 1];
    FILE *file = fopen(path, "re");
    size_t size = file != NULL ? fread(bytes, 1, sizeof bytes, file) : 0;
    int fault = file == NULL || ferror(file) ? errno : 0;
    if (file != NULL) {
        fclose(file);
    }
    // The path isn't quoted, as it may be the token itself.
    if (fault != 0) {
        return error_set(error, "Give it the path of a file that holds the token.",
                         "can't read --token-file: %s", strerror(fault));
    }
    return set_token(client, (struct text){bytes, size}, path, error);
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
    if (arguments->server == NULL) {
        error_set(error, "Give --server, such as http://127.0.0.1:4040.", "no server is named");
        return NULL;
    }
    struct http_client *client = http_client_new(arguments->server, timeout, REPLY_LIMIT, error);
    if (client == NULL || !find_token(client, arguments->token_file, error) ||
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
