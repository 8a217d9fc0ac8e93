#include "cli/server/serve_secrets.h"

#include "cli/common/secret_file.h"

static bool read_tokens(note_list *tokens, const char *flag, const char *path, const char *variable,
                        struct error *error)
{
    if (path == NULL) {
        const char *value = getenv(variable);
        return value == NULL || access_add_tokens(tokens, text_of(value), variable, error);
    }
    char *bytes = NULL;
    size_t size = 0;
    bool good = secret_file_read(flag, path, &bytes, &size, error) &&
                access_add_tokens(tokens, (struct text){bytes, size}, path, error);
    free(bytes);
    return good;
}

bool serve_secrets_read(struct serve_secrets *secrets, const struct serve_arguments *arguments,
                        struct error *error)
{
    *secrets = (struct serve_secrets){0};
    ARRAY_EACH (host, arguments->hosts) {
        ARRAY_PUSH(secrets->access.hosts, *host);
    }
    size_t size = 0;
    return read_tokens(&secrets->access.read_tokens, "--read-token-file",
                       arguments->read_token_file, "CORECAST_READ_TOKEN", error) &&
           read_tokens(&secrets->access.write_tokens, "--write-token-file",
                       arguments->write_token_file, "CORECAST_WRITE_TOKEN", error) &&
           (arguments->tls_key == NULL ||
            (secret_file_read("--tls-cert", arguments->tls_certificate, &secrets->certificate,
                              &size, error) &&
             secret_file_read("--tls-key", arguments->tls_key, &secrets->key, &size, error)));
}

bool serve_secrets_check(struct serve_secrets *secrets, const struct serve_arguments *arguments,
                         const struct listener *listener, struct error *error)
{
    bool guards_reads = secrets->access.read_tokens.count > 0;
    bool guards_writes = secrets->access.write_tokens.count > 0;
    secrets->access.takes_any_host = guards_reads && guards_writes && !listener->is_loopback;
    if (arguments->no_auth || (guards_reads && guards_writes)) {
        return true;
    }
    if (guards_reads || guards_writes) {
        return error_set(error, "Give both kinds of token, or --no-auth if that is meant.",
                         "without a %s token, anyone could %s", guards_reads ? "write" : "read",
                         guards_reads ? "send data" : "read the data");
    }
    return listener->is_loopback ||
           error_set(error,
                     "Give --read-token-file and --write-token-file, or --no-auth if the network "
                     "is trusted.",
                     "on %s, other machines could read and write without a token",
                     arguments->listen);
}

void serve_secrets_free(struct serve_secrets *secrets)
{
    access_rules_free(&secrets->access);
    free(secrets->certificate);
    free(secrets->key);
}
