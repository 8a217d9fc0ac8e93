#include "store/clickhouse/engine/fault.h"

#include "store/clickhouse/engine/rows.h"

#define QUOTED_SIZE 400

// An error may follow rows that were already sent. Its text is "Code: 241. DB::Exception: ...".
static enum fault_code find_fault(const struct http_response *response, struct text *message)
{
    struct text body = bytes_text(response->body);
    if (response->status == HTTP_OK && body.size > 0) {
        const char *row_end = memrchr(body.start, ROW_END_BYTE, body.size);
        body = text_after(body, row_end != NULL ? (size_t)(row_end - body.start) : 0);
    }
    *message = text_after(body, text_find(body, "Code: "));
    struct text digits = *message;
    uint64_t code = FAULT_NONE;
    if (text_take(&digits, "Code: ")) {
        text_take_number(&digits, INT32_MAX, &code);
    }
    // A shard that lacks a table counts as one that can't be reached.
    if (code == FAULT_NO_CONNECTION && text_contains(*message, "There is no table")) {
        code = FAULT_UNKNOWN_TABLE;
    }
    message->size = MINIMUM(text_find(*message, "Stack trace"), QUOTED_SIZE);
    *message = text_trim(*message);
    return (enum fault_code)code;
}

// Which nodes failed is on the lines after the first.
static void join_lines(char *text)
{
    for (char *end = strchr(text, '\n'); end != NULL; end = strchr(end, '\n')) {
        *end = ' ';
    }
}

enum fault_code fault_explain(const struct http_response *response, const char *name, bool is_read,
                              struct error *error)
{
    struct text message;
    enum fault_code code = find_fault(response, &message);
    const char *remedy = "Check that ClickHouse is up, with every shard and ZooKeeper.";
    switch (code) {
    case FAULT_NONE:
        error_set(error,
                  "Check that the URL is of its HTTP port, usually 8123 or 8443, and any proxy "
                  "before it.",
                  "what came from %s, with status %d, isn't a whole answer of ClickHouse's", name,
                  response->status);
        error_mark(error, ERROR_UNAVAILABLE);
        return code;
    case FAULT_UNKNOWN_USER:
    case FAULT_WRONG_PASSWORD:
    case FAULT_REQUIRED_PASSWORD:
    case FAULT_AUTHENTICATION:
        remedy = "Check --clickhouse-user, and the password in --clickhouse-password-file or "
                 "CORECAST_CLICKHOUSE_PASSWORD.";
        break;
    case FAULT_READ_ONLY_USER:
    case FAULT_ACCESS_DENIED:
        remedy = "Give the user the rights that docs/operations/clickhouse.md lists.";
        break;
    case FAULT_TOO_FEW_REPLICAS:
    case FAULT_EARLIER_QUORUM:
    case FAULT_QUORUM_TIMEOUT:
        remedy = "A write needs every replica. Bring back the one that is away, or take it out of "
                 "the cluster and restart corecast.";
        break;
    case FAULT_REPLICAS_LAG:
        remedy = "Bring back a replica that has all of the shard's data, and ZooKeeper.";
        break;
    case FAULT_TOO_MANY_ROWS:
    case FAULT_TOO_MANY_BYTES:
    case FAULT_RESULT_LIMIT:
        remedy =
            "Select fewer series or a shorter range, or raise the limit in the user's profile.";
        break;
    case FAULT_TIMEOUT:
    case FAULT_MEMORY_LIMIT:
        if (is_read) {
            remedy = "Select fewer series or a shorter range, or give ClickHouse more resources.";
        }
        break;
    default:
        break;
    }
    error_set(error, remedy, "ClickHouse at %s says: %.*s", name, (int)message.size, message.start);
    join_lines(error->cause);
    error_mark(error, ERROR_UNAVAILABLE);
    return code;
}

void fault_explain_silence(const char *name, struct error *error)
{
    struct error reason = *error;
    if (reason.kind == ERROR_TOO_LARGE) {
        error_set(error, "Select fewer series, or a shorter range.", "from ClickHouse, %s",
                  reason.cause);
    } else {
        error_set(error,
                  "Check that it is up, and that the URL is of its HTTP port. With TLS, the URL "
                  "starts with https://, and a private certificate needs --clickhouse-ca-file.",
                  "ClickHouse at %s doesn't answer: %s", name, reason.cause);
    }
    error_mark(error, reason.kind);
}

void fault_explain_hang(const char *name, struct error *error)
{
    error_set(
        error,
        "Check that it is running and not overloaded, and the network to it. Without TLS, its "
        "URL starts with http://.",
        "ClickHouse at %s doesn't answer, not even a ping", name);
    error_mark(error, ERROR_UNAVAILABLE);
}

bool fault_passes(enum fault_code code)
{
    return code == FAULT_EARLIER_QUORUM || code == FAULT_TOO_MANY_QUERIES;
}
