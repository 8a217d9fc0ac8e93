#include "cli/server/serve_arguments.h"

#include "base/text.h"
#include "base/units.h"

#define MEBIBYTE (UINT64_C(1) << 20)
#define DEFAULT_BODY_LIMIT (64 * MEBIBYTE)
#define DEFAULT_SCRAPE_INTERVAL (15 * SECOND)
#define DEFAULT_MEMORY (1024 * MEBIBYTE)

const char serve_help[] =
    "Keep profiles, recordings and spans, and answer for them over HTTP.\n"
    "\n"
    "Usage: corecast serve [--listen ADDRESS] [--data DIR | --clickhouse URL]\n"
    "\n"
    "It prints its URL once it is ready, and runs until SIGTERM or Ctrl-C.\n"
    "\n"
    "  --listen ADDRESS         host and port (127.0.0.1:4040); port 0 picks a free one\n"
    "  --data DIR               the store's folder (~/.local/share/corecast)\n"
    "\n"
    "ClickHouse, in place of the folder. Any number of servers may share it. A retention\n"
    "that one is given is kept there, and holds for all:\n" CLICKHOUSE_FLAGS_HELP "\n"
    "Go services:\n"
    "  --scrape SERVICE=URL     take profiles from its /debug/pprof; may be repeated\n"
    "  --scrape-interval LENGTH how long each of them covers (15s)\n"
    "\n"
    "Limits:\n"
    "  --retention AGE          how long sums are kept (35d)\n"
    "  --timeline-retention AGE how long single samples, timelines and spans are kept (8d)\n"
    "  --disk-limit SIZE        past this, the folder's oldest data goes (no limit)\n"
    "  --series-limit N         how many series the store takes (100000)\n"
    "  --body-limit SIZE        of one request, packed or unpacked (64MiB)\n"
    "  --memory SIZE            near this, requests wait; past it, they are refused (1GiB)\n"
    "\n"
    "Access. Any address but loopback needs both kinds of token, or --no-auth:\n"
    "  --read-token-file FILE   tokens for queries, one a line; or set CORECAST_READ_TOKEN\n"
    "  --write-token-file FILE  tokens for sending; or set CORECAST_WRITE_TOKEN\n"
    "  --no-auth                let anyone who reaches the server do what has no token\n"
    "  --allow-host NAME        also answer to this name, as of a proxy or a container\n"
    "  --tls-cert FILE          serve HTTPS with this certificate chain, in PEM\n"
    "  --tls-key FILE           and this key\n"
    "\n"
    "Example:\n"
    "  corecast serve --data /var/lib/corecast --retention 14d --disk-limit 20GiB\n";

FLAG_TEXT(read_listen, struct serve_arguments, listen)
FLAG_TEXT(read_data, struct serve_arguments, store.folder)
FLAG_TEXT(read_read_tokens, struct serve_arguments, read_token_file)
FLAG_TEXT(read_write_tokens, struct serve_arguments, write_token_file)
FLAG_TEXT(read_certificate, struct serve_arguments, tls_certificate)
FLAG_TEXT(read_key, struct serve_arguments, tls_key)
FLAG_SWITCH(read_no_auth, struct serve_arguments, no_auth)
FLAG_SWITCH(read_help, struct serve_arguments, help)

static bool parse_age(const char *value, int64_t *age)
{
    return units_parse_duration(value, 0, age) && *age >= SECOND;
}

static bool read_retention(void *target, const char *value)
{
    return parse_age(value, &((struct serve_arguments *)target)->store.retention);
}

static bool read_timeline_retention(void *target, const char *value)
{
    return parse_age(value, &((struct serve_arguments *)target)->store.timeline_retention);
}

static bool read_disk_limit(void *target, const char *value)
{
    struct serve_arguments *arguments = target;
    return units_parse_bytes(value, &arguments->store.disk_limit) &&
           arguments->store.disk_limit >= MEBIBYTE;
}

static bool read_series_limit(void *target, const char *value)
{
    struct text digits = text_of(value);
    uint64_t limit = 0;
    bool is_number = text_take_number(&digits, UINT32_MAX, &limit) && digits.size == 0;
    ((struct serve_arguments *)target)->store.series_limit = limit;
    return is_number && limit > 0;
}

static bool read_body_limit(void *target, const char *value)
{
    struct serve_arguments *arguments = target;
    return units_parse_bytes(value, &arguments->body_limit) && arguments->body_limit >= 1024 &&
           arguments->body_limit <= 2048 * MEBIBYTE;
}

static bool read_memory(void *target, const char *value)
{
    struct serve_arguments *arguments = target;
    return units_parse_bytes(value, &arguments->memory) && arguments->memory >= 64 * MEBIBYTE;
}

static bool read_host(void *target, const char *value)
{
    ARRAY_PUSH(((struct serve_arguments *)target)->hosts, value);
    return value[0] != '\0' && value[strcspn(value, ":/*, ")] == '\0';
}

static bool read_scrape(void *target, const char *value)
{
    ARRAY_PUSH(((struct serve_arguments *)target)->scrape_words, value);
    return true;
}

static bool read_scrape_interval(void *target, const char *value)
{
    int64_t *interval = &((struct serve_arguments *)target)->scrape_interval;
    return parse_age(value, interval) && *interval % SECOND == 0 && *interval <= 3600 * SECOND;
}

static const struct flag flags[] = {
    {"listen", 0, "a host and a port, such as 127.0.0.1:4040", read_listen},
    {"data", 0, "a folder", read_data},
    {"scrape", 0, "SERVICE=URL", read_scrape},
    {"scrape-interval", 0, "whole seconds from 1s to 1h, such as 15s", read_scrape_interval},
    {"retention", 0, "an age from 1s up, such as 30d", read_retention},
    {"timeline-retention", 0, "an age from 1s up, such as 7d", read_timeline_retention},
    {"disk-limit", 0, "a size from 1MiB up, such as 20GiB", read_disk_limit},
    {"series-limit", 0, "a whole number from 1 up", read_series_limit},
    {"body-limit", 0, "a size from 1KiB to 2GiB, such as 64MiB", read_body_limit},
    {"memory", 0, "a size from 64MiB up, such as 1GiB", read_memory},
    {"read-token-file", 0, "the path of a file", read_read_tokens},
    {"write-token-file", 0, "the path of a file", read_write_tokens},
    {"no-auth", 0, NULL, read_no_auth},
    {"allow-host", 0, "one name without a port, such as profiles.example.com", read_host},
    {"tls-cert", 0, "the path of a file", read_certificate},
    {"tls-key", 0, "the path of a file", read_key},
    {"help", 'h', NULL, read_help},
};

static bool check(struct serve_arguments *arguments, const word_list *operands, struct error *error)
{
    if (operands->count > 0) {
        return error_set(error, "Name the store's folder with --data.", "serve takes no operands");
    }
    if ((arguments->tls_certificate == NULL) != (arguments->tls_key == NULL)) {
        return error_set(error, "Give both --tls-cert and --tls-key.",
                         "TLS needs a certificate and its key");
    }
    if (arguments->clickhouse.address.urls.count > 0 && arguments->store.disk_limit > 0) {
        return error_set(error, "Bound its size with --retention and --timeline-retention.",
                         "--disk-limit is for a folder, and not for ClickHouse");
    }
    ARRAY_EACH (word, arguments->scrape_words) {
        if (!scrape_targets_add(&arguments->scrape_targets, *word, error)) {
            return false;
        }
    }
    if (arguments->body_limit == 0) {
        arguments->body_limit = MINIMUM(DEFAULT_BODY_LIMIT, arguments->memory / 8);
    }
    return arguments->body_limit <= arguments->memory / 8 ||
           error_set(error, "Give a larger --memory, or a smaller --body-limit.",
                     "--body-limit is more than an eighth of --memory");
}

bool serve_arguments_parse(struct serve_arguments *arguments, int count, char **words,
                           struct error *error)
{
    *arguments = (struct serve_arguments){.listen = "127.0.0.1:4040",
                                          .memory = DEFAULT_MEMORY,
                                          .scrape_interval = DEFAULT_SCRAPE_INTERVAL};
    word_list operands = {0};
    bool good =
        clickhouse_flags_parse(flags, COUNT_OF(flags), count, words, arguments, &operands, error) &&
        check(arguments, &operands, error);
    ARRAY_FREE(operands);
    return good;
}

void serve_arguments_free(struct serve_arguments *arguments)
{
    clickhouse_flags_free(&arguments->clickhouse);
    ARRAY_FREE(arguments->hosts);
    ARRAY_FREE(arguments->scrape_words);
    scrape_targets_free(&arguments->scrape_targets);
}
