// The flags that say where ClickHouse is, for `serve` and `store copy`.
#pragma once

#include "options/flags.h"
#include "store/clickhouse/clickhouse.h"

// It must be the first member of what the flags are read into.
struct clickhouse_flags {
    struct clickhouse_address address; // without --clickhouse, it has no URL
    const char *password_file;
    char *password;
};

#define CLICKHOUSE_FLAGS_HELP                                                                      \
    "  --clickhouse URL         its HTTP port; may be repeated for a cluster's nodes\n"            \
    "  --clickhouse-cluster NAME  as in remote_servers, for shards and replicas\n"                 \
    "  --clickhouse-database NAME (corecast)\n"                                                    \
    "  --clickhouse-user NAME   (default)\n"                                                       \
    "  --clickhouse-password-file FILE  or set CORECAST_CLICKHOUSE_PASSWORD\n"                     \
    "  --clickhouse-ca-file FILE  trust these certificates, in place of the system's\n"

// As flags_parse(), with these flags beside the command's own.
bool clickhouse_flags_parse(const struct flag *own, size_t own_count, int count, char **words,
                            void *target, word_list *operands, struct error *error);

// Puts the password from its file or the environment into the address.
bool clickhouse_flags_read_password(struct clickhouse_flags *flags, struct error *error);

void clickhouse_flags_free(struct clickhouse_flags *flags);
