#include "cli/server/serve_arguments.h"

#define MEBIBYTE (UINT64_C(1) << 20)
#define DEFAULT_BODY_LIMIT (64 * MEBIBYTE)
#define DEFAULT_SCRAPE_INTERVAL (15 * SECOND)
#define LONGEST_AGE (10000 * DAY)
#define DEFAULT_MEMORY (1024 * MEBIBYTE)

const char serve_help[] =
    "Keep profiles, recordings and spans, and answer for them over HTTP.\n"
    "\n"
    "Usage: corecast serve [--listen ADDRESS] [--data DIR | --clickhouse URL]\n"
    "\n"
    "It prints its URL once it is ready, and runs until SIGTERM or Ctrl-C.\n"
    "\n"
    "  --listen ADDRESS         host and port (default: 127.0.0.1:4040); port 0 picks a free one\n"
    "  --data DIR               the store's folder (default: ~/.local/share/corecast)\n"
    "\n"
    "ClickHouse, in place of the folder. Any number of servers may share it. A retention\n"
    "that one is given is kept there, and holds for all:\n" CLICKHOUSE_FLAGS_HELP "\n"
    "Go services:\n"
    "  --scrape SERVICE=URL     take profiles from its /debug/pprof; may be repeated\n"
    "  --scrape-interval DURATION\n"
    "                           how long each of them covers (default: 15s)\n"
    "\n"
    "Limits:\n"
    "  --retention DURATION     how long sums are kept (default: 35d)\n"
    "  --timeline-retention DURATION\n"
    "                           the same for single samples, timelines and spans (default: 8d)\n"
    "  --disk-limit SIZE        past this, the folder's oldest data goes (default: none)\n"
    "  --series-limit N         how many series the store takes (default: 100000)\n"
    "  --body-limit SIZE        of one request, packed or unpacked (default: 64MiB)\n"
    "  --memory SIZE            near this, requests wait; past it, they are refused (default: "
    "1GiB)\n"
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

// It must have a unit: a bare 30 that was meant as days would drop all but half a minute.
static bool parse_age(const char *value, int64_t *age)
{
    return units_parse_duration(value, 0, age) && *age >= SECOND && *age <= LONGEST_AGE;
}

FLAG_VALUE(read_retention, struct serve_arguments, store.retention, parse_age)
FLAG_VALUE(read_timeline_retention, struct serve_arguments, store.timeline_retention, parse_age)
FLAG_VALUE(read_disk_limit, struct serve_arguments, store.disk_limit, flag_parse_size, MEBIBYTE,
           UINT64_MAX)
FLAG_VALUE(read_series_limit, struct serve_arguments, store.series_limit, flag_parse_count,
           UINT32_MAX)
FLAG_VALUE(read_body_limit, struct serve_arguments, body_limit, flag_parse_size, 1024,
           2048 * MEBIBYTE)
FLAG_VALUE(read_memory, struct serve_arguments, memory, flag_parse_size, 64 * MEBIBYTE, UINT64_MAX)
FLAG_LIST(read_scrape, struct serve_arguments, scrape_words)

static bool read_host(void *target, const char *value)
{
    ARRAY_PUSH(((struct serve_arguments *)target)->hosts, value);
    return value[0] != '\0' && value[strcspn(value, ":/*, ")] == '\0';
}

static bool read_scrape_interval(void *target, const char *value)
{
    int64_t *interval = &((struct serve_arguments *)target)->scrape_interval;
    return flag_parse_duration(value, SECOND, HOUR, interval) && *interval % SECOND == 0;
}

static const struct flag flags[] = {
    {"listen", 0, "an address to listen on, such as 127.0.0.1:4040", read_listen},
    {"data", 0, "a folder", read_data},
    {"scrape", 0, "SERVICE=URL", read_scrape},
    {"scrape-interval", 0, "a duration from 1s to 1h, in whole seconds", read_scrape_interval},
    {"retention", 0, "a duration from 1s to 10000d, with its unit, such as 30d", read_retention},
    {"timeline-retention", 0, "a duration from 1s to 10000d, with its unit, such as 7d",
     read_timeline_retention},
    {"disk-limit", 0, "a size from 1MiB, such as 20GiB", read_disk_limit},
    {"series-limit", 0, "a whole number from 1 to 4294967295", read_series_limit},
    {"body-limit", 0, "a size from 1KiB to 2GiB, such as 64MiB", read_body_limit},
    {"memory", 0, "a size from 64MiB up, such as 1GiB", read_memory},
    {"read-token-file", 0, "the path of a file", read_read_tokens},
    {"write-token-file", 0, "the path of a file", read_write_tokens},
    {"no-auth", 0, NULL, read_no_auth},
    {"allow-host", 0, "one name without a port, such as profiles.example.com", read_host},
    {"tls-cert", 0, "the path of a file", read_certificate},
    {"tls-key", 0, "the path of a file", read_key},
};

static bool check(struct serve_arguments *arguments, struct error *error)
{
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

bool serve_arguments_parse(struct serve_arguments *arguments, struct command_line *line,
                           struct error *error)
{
    *arguments = (struct serve_arguments){.listen = "127.0.0.1:4040",
                                          .memory = DEFAULT_MEMORY,
                                          .scrape_interval = DEFAULT_SCRAPE_INTERVAL};
    command_line_add(line, clickhouse_flags_group(&arguments->clickhouse));
    return command_line_parse(line, FLAG_GROUP(flags, arguments), error) &&
           command_line_refuse_operands(line, "Name the store's folder with --data.", error) &&
           clickhouse_flags_check(&arguments->clickhouse, error) && check(arguments, error);
}

void serve_arguments_free(struct serve_arguments *arguments)
{
    clickhouse_flags_free(&arguments->clickhouse);
    ARRAY_FREE(arguments->hosts);
    ARRAY_FREE(arguments->scrape_words);
    scrape_targets_free(&arguments->scrape_targets);
}
