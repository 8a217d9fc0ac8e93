// What ClickHouse's refusals mean.
#pragma once

#include "http/client.h"

// From ClickHouse's ErrorCodes.cpp.
enum fault_code {
    FAULT_NONE = 0, // no reply, or one that isn't ClickHouse's
    FAULT_UNKNOWN_TABLE = 60,
    FAULT_UNKNOWN_DATABASE = 81,
    FAULT_TOO_MANY_ROWS = 158,
    FAULT_TIMEOUT = 159,
    FAULT_READ_ONLY_USER = 164,
    FAULT_UNKNOWN_USER = 192,
    FAULT_WRONG_PASSWORD = 193,
    FAULT_REQUIRED_PASSWORD = 194,
    FAULT_TOO_MANY_QUERIES = 202,
    FAULT_MEMORY_LIMIT = 241,
    FAULT_NO_CONNECTION = 279,
    FAULT_TOO_FEW_REPLICAS = 285,
    FAULT_EARLIER_QUORUM = 286,
    FAULT_TOO_MANY_BYTES = 307,
    FAULT_QUORUM_TIMEOUT = 319,
    FAULT_REPLICAS_LAG = 369,
    FAULT_RESULT_LIMIT = 396,
    FAULT_ACCESS_DENIED = 497,
    FAULT_AUTHENTICATION = 516,
};

// Fills the error from a reply that wasn't a whole answer. `name` is the node's URL.
enum fault_code fault_explain(const struct http_response *response, const char *name, bool is_read,
                              struct error *error);

// Puts the client's error in ClickHouse's terms.
void fault_explain_silence(const char *name, struct error *error);

// For a node that answers neither a statement nor a ping.
void fault_explain_hang(const char *name, struct error *error);

// Whether the same statement may well work in a few milliseconds.
bool fault_passes(enum fault_code code);
