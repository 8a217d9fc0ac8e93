#include "cli/server/clickhouse_flags.h"

#include "cli/common/secret_file.h"

#define PASSWORD_VARIABLE "CORECAST_CLICKHOUSE_PASSWORD"

static bool read_user(void *target, const char *value)
{
    ((struct clickhouse_flags *)target)->address.user = value;
    return value[0] != '\0' && strpbrk(value, "\r\n") == NULL; // it goes in a header
}

FLAG_LIST(read_url, struct clickhouse_flags, address.urls)
FLAG_TEXT(read_cluster, struct clickhouse_flags, address.cluster)
FLAG_TEXT(read_database, struct clickhouse_flags, address.database)
FLAG_TEXT(read_password_file, struct clickhouse_flags, password_file)
FLAG_TEXT(read_ca_file, struct clickhouse_flags, address.ca_file)

static const struct flag FLAGS[] = {
    {"clickhouse", 0, "a URL, such as http://127.0.0.1:8123", read_url},
    {"clickhouse-cluster", 0, "a name", read_cluster},
    {"clickhouse-database", 0, "a name", read_database},
    {"clickhouse-user", 0, "a name", read_user},
    {"clickhouse-password-file", 0, "the path of a file", read_password_file},
    {"clickhouse-ca-file", 0, "the path of a file", read_ca_file},
};

struct flag_group clickhouse_flags_group(struct clickhouse_flags *flags)
{
    return FLAG_GROUP(FLAGS, flags);
}

bool clickhouse_flags_check(const struct clickhouse_flags *flags, struct error *error)
{
    const struct clickhouse_address *address = &flags->address;
    bool has_details = address->cluster != NULL || address->database != NULL ||
                       address->user != NULL || address->ca_file != NULL ||
                       flags->password_file != NULL;
    return address->urls.count > 0 || !has_details ||
           error_set(error, "Give --clickhouse URL too.",
                     "there are flags for ClickHouse, but none says where it is");
}

bool clickhouse_flags_read_password(struct clickhouse_flags *flags, struct error *error)
{
    bool good = secret_read_line("password", "--clickhouse-password-file", flags->password_file,
                                 PASSWORD_VARIABLE, &flags->password, error);
    flags->address.password = flags->password;
    return good;
}

void clickhouse_flags_free(struct clickhouse_flags *flags)
{
    ARRAY_FREE(flags->address.urls);
    free(flags->password);
}
