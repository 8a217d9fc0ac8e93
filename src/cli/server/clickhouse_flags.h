// The flags that say where ClickHouse is, for `serve` and `store copy`.
#pragma once

#include "options/flags.h"
#include "store/clickhouse/clickhouse.h"

struct clickhouse_flags {
    struct clickhouse_address address; // without --clickhouse, it has no URL
    const char *password_file;
    char *password;
};

#define CLICKHOUSE_FLAGS_HELP                                                                      \
    "  --clickhouse URL         its HTTP port; may be repeated for a cluster's nodes\n"            \
    "  --clickhouse-cluster NAME\n"                                                                \
    "                           as in remote_servers, for shards and replicas\n"                   \
    "  --clickhouse-database NAME\n"                                                               \
    "                           where the tables are (default: corecast)\n"                        \
    "  --clickhouse-user NAME   whom to log in as (default: default)\n"                            \
    "  --clickhouse-password-file FILE\n"                                                          \
    "                           holds the password; or set CORECAST_CLICKHOUSE_PASSWORD\n"         \
    "  --clickhouse-ca-file FILE\n"                                                                \
    "                           trust these certificates, in place of the system's\n"

struct flag_group clickhouse_flags_group(struct clickhouse_flags *flags);

// Refuses the others without --clickhouse.
bool clickhouse_flags_check(const struct clickhouse_flags *flags, struct error *error);

// Puts the password from its file or the environment into the address.
bool clickhouse_flags_read_password(struct clickhouse_flags *flags, struct error *error);

void clickhouse_flags_free(struct clickhouse_flags *flags);
