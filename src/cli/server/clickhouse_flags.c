#include "cli/server/clickhouse_flags.h"

#include "cli/common/secret_file.h"

#define PASSWORD_VARIABLE "CORECAST_CLICKHOUSE_PASSWORD"

static bool read_url(void *target, const char *value)
{
    ARRAY_PUSH(((struct clickhouse_flags *)target)->address.urls, value);
    return value[0] != '\0';
}

static bool is_one_line(struct text text)
{
    for (size_t index = 0; index < text.size; index++) {
        if ((uint8_t)text.start[index] < ' ') {
            return false;
        }
    }
    return text.size > 0;
}

static bool read_user(void *target, const char *value)
{
    ((struct clickhouse_flags *)target)->address.user = value;
    return is_one_line(text_of(value));
}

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

bool clickhouse_flags_parse(const struct flag *own, size_t own_count, int count, char **words,
                            void *target, word_list *operands, struct error *error)
{
    struct flag *table = NEW(struct flag, own_count + COUNT_OF(FLAGS));
    memcpy(table, own, own_count * sizeof *own);
    memcpy(table + own_count, FLAGS, sizeof FLAGS);
    bool good =
        flags_parse(table, own_count + COUNT_OF(FLAGS), count, words, target, operands, error);
    free(table);
    const struct clickhouse_flags *flags = target;
    const struct clickhouse_address *address = &flags->address;
    bool has_details = address->cluster != NULL || address->database != NULL ||
                       address->user != NULL || address->ca_file != NULL ||
                       flags->password_file != NULL;
    return good && (address->urls.count > 0 || !has_details ||
                    error_set(error, "Give --clickhouse URL too.",
                              "there are flags for ClickHouse, but none says where it is"));
}

bool clickhouse_flags_read_password(struct clickhouse_flags *flags, struct error *error)
{
    const char *variable = getenv(PASSWORD_VARIABLE);
    struct text text = text_of(variable != NULL ? variable : "");
    char *bytes = NULL;
    bool good = true;
    if (flags->password_file != NULL) {
        good = secret_file_read("--clickhouse-password-file", flags->password_file, &bytes,
                                &text.size, error);
        text.start = bytes;
    } else if (text.size == 0) {
        return true;
    }
    if (good) {
        text_take(&text, "\ufeff");
        text = text_trim(text);
        flags->password = memory_format("%.*s", (int)text.size, text.start);
        flags->address.password = flags->password;
        good = is_one_line(text) ||
               error_set(error, "Give just the password, on one line, in UTF-8.",
                         "%s is empty, or holds more than a password",
                         bytes != NULL ? "--clickhouse-password-file" : PASSWORD_VARIABLE);
    }
    free(bytes);
    return good;
}

void clickhouse_flags_free(struct clickhouse_flags *flags)
{
    ARRAY_FREE(flags->address.urls);
    free(flags->password);
}
