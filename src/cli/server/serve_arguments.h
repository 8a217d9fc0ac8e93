// The command line of `corecast serve`.
#pragma once

#include "cli/common/command_line.h"
#include "cli/server/clickhouse_flags.h"
#include "server/ingest/scrape.h"
#include "store/embedded/embedded.h"

struct serve_arguments {
    struct clickhouse_flags clickhouse;
    const char *listen;
    struct embedded_options store; // without --data, it has no folder; its limits hold for both
    uint64_t body_limit;
    uint64_t memory;

    word_list scrape_words;
    scrape_target_list scrape_targets;
    int64_t scrape_interval;

    const char *read_token_file;
    const char *write_token_file;
    bool no_auth;
    word_list hosts;
    const char *tls_certificate;
    const char *tls_key;
};

extern const char serve_help[];

// As command_line_parse(). Free the arguments whatever the result.
bool serve_arguments_parse(struct serve_arguments *arguments, struct command_line *line,
                           struct error *error);
void serve_arguments_free(struct serve_arguments *arguments);
