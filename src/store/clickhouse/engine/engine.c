#include "store/clickhouse/engine/engine.h"

#include <unistd.h>

#include "base/calendar.h"
#include "base/random.h"
#include "store/clickhouse/engine/lag.h"

#define PING_INTERVAL SECOND
#define ANSWER_LIMIT ((size_t)512 << 20)
#define PATIENCE (8 * SECOND) // with a fault that passes
#define LONGEST_PAUSE (100 * MILLISECOND)
#define NAME_LIMIT 128
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const int64_t TIMEOUTS[ALLOWANCES] = {
    [ALLOWANCE_PING] = 4 * SECOND,
    [ALLOWANCE_SHORT] = 15 * SECOND,
    [ALLOWANCE_LONG] = 300 * SECOND,
};

static bool name_is_plain(const char *name, const char *letters)
{
    size_t size = strspn(name, letters);
    return size > 0 && size <= NAME_LIMIT && name[size] == '\0';
}

static bool check_address(const struct clickhouse_address *address, struct error *error)
{
    if (!name_is_plain(address->database, NAME_LETTERS)) {
        return error_set(error, "Give a name of letters, digits and _.",
                         "'%.200s' can't be the name of the database", address->database);
    }
    if (address->cluster != NULL && !name_is_plain(address->cluster, NAME_LETTERS "-")) {
        return error_set(error, "Give its name in remote_servers: letters, digits, - and _.",
                         "'%.200s' can't be the name of the cluster", address->cluster);
    }
    return address->urls.count == 1 || address->cluster != NULL ||
           error_set(error, "Give --clickhouse-cluster NAME, or just one URL.",
                     "several nodes that aren't a cluster would each get a part of the data");
}

static struct http_client *take_client(struct engine *engine, struct node *node,
                                       enum allowance allowance, struct error *error)
{
    struct http_client *client = NULL;
    pthread_mutex_lock(&engine->lock);
    if (node->idle[allowance].count > 0) {
        client = node->idle[allowance].items[--node->idle[allowance].count];
    } else {
        client = http_client_new(node->url, TIMEOUTS[allowance], ANSWER_LIMIT, error);
    }
    pthread_mutex_unlock(&engine->lock);
    if (client != NULL && engine->address.ca_file != NULL) {
        http_client_set_ca_file(client, engine->address.ca_file);
    }
    return client;
}

static void return_client(struct engine *engine, struct node *node, enum allowance allowance,
                          struct http_client *client)
{
    http_client_guard(client, NULL, NULL);
    pthread_mutex_lock(&engine->lock);
    ARRAY_PUSH(node->idle[allowance], client);
    pthread_mutex_unlock(&engine->lock);
}

static bool add_node(struct engine *engine, const char *url, struct error *error)
{
    ARRAY_PUSH(engine->nodes, (struct node){.url = url});
    struct node *node = &ARRAY_LAST(engine->nodes);
    struct http_client *client = take_client(engine, node, ALLOWANCE_LONG, error);
    if (client == NULL) {
        return false;
    }
    if (engine->name == NULL) {
        engine->name = memory_format("ClickHouse at %s, database %s", http_client_name(client),
                                     engine->address.database);
    }
    bool has_two_logins = http_client_has_login(client) &&
                          (engine->address.user != NULL || engine->address.password != NULL);
    return_client(engine, node, ALLOWANCE_LONG, client);
    return !has_two_logins ||
           error_set(error, "Take the user and the password out of the URL.",
                     "ClickHouse's login is given both in the URL and apart from it");
}

bool engine_open(struct engine *engine, const struct clickhouse_address *address,
                 struct error *error)
{
    *engine = (struct engine){
        .address = *address, .lock = PTHREAD_MUTEX_INITIALIZER, .deadline = INT64_MAX};
    if (address->database == NULL) {
        engine->address.database = CLICKHOUSE_DEFAULT_DATABASE;
    }
    bool success = check_address(&engine->address, error);
    ARRAY_EACH (url, address->urls) {
        success = success && add_node(engine, *url, error);
    }
    return success;
}

void engine_close(struct engine *engine)
{
    ARRAY_EACH (node, engine->nodes) {
        for (size_t use = 0; use < COUNT_OF(node->idle); use++) {
            ARRAY_EACH (client, node->idle[use]) {
                http_client_free(*client);
            }
            ARRAY_FREE(node->idle[use]);
        }
    }
    ARRAY_FREE(engine->nodes);
    for (enum statement_kind kind = 0; kind < STATEMENT_KINDS; kind++) {
        ARRAY_FREE(engine->settings[kind]);
    }
    free(engine->name);
    free(engine->weights);
}

void engine_wind_down(struct engine *engine, int64_t grace)
{
    engine->deadline = MINIMUM(engine->deadline, calendar_monotonic() + grace);
}

static bool check_wanted(const struct engine *engine, const struct statement *statement,
                         struct error *error)
{
    return progress_check(statement->progress, error) &&
           (calendar_monotonic() < engine->deadline ||
            error_set(error, "Send it again, or to another server.", "the server is stopping") ||
            error_mark(error, ERROR_CANCELLED));
}

// A statement may rightly be silent for minutes. Pings tell that from a node that hangs.
struct vigil {
    struct engine *engine;
    struct node *node;
    const struct statement *statement;
    int64_t moved;
    int64_t heard_at;
    bool has_hung;
};

static bool is_wanted(void *context, int64_t moved)
{
    (void)moved;
    const struct vigil *vigil = context;
    struct error ignored;
    return check_wanted(vigil->engine, vigil->statement, &ignored);
}

// Any reply will do.
static bool answers_ping(struct vigil *vigil)
{
    struct error error;
    struct http_client *client = take_client(vigil->engine, vigil->node, ALLOWANCE_PING, &error);
    if (client == NULL) {
        return false;
    }
    http_client_guard(client, is_wanted, vigil);
    struct http_response response;
    bool success = http_client_send(
        client, &(struct http_request){.method = "GET", .path = "/ping"}, &response, &error);
    ARRAY_FREE(response.body);
    return_client(vigil->engine, vigil->node, ALLOWANCE_PING, client);
    return success;
}

static bool is_worth_waiting(void *context, int64_t moved)
{
    struct vigil *vigil = context;
    bool has_moved = moved != vigil->moved;
    if (!vigil->has_hung && (has_moved || calendar_monotonic() - vigil->heard_at > PING_INTERVAL)) {
        vigil->has_hung = !has_moved && !answers_ping(vigil);
        vigil->moved = moved;
        vigil->heard_at = calendar_monotonic();
    }
    return !vigil->has_hung && is_wanted(vigil, moved);
}

struct exchange {
    struct statement *statement;
    struct http_request request;
    bool has_rows; // its answer has
    struct http_response response;
};

static bool is_whole(const struct exchange *exchange)
{
    const byte_list *body = &exchange->response.body;
    if (exchange->response.status != HTTP_OK ||
        (exchange->has_rows && !exchange->response.is_framed)) {
        return false;
    }
    if (body->count == 0) {
        return true;
    }
    if (exchange->statement->kind == STATEMENT_DEFINE) {
        // On a cluster it gets a line for each node, with any error.
        return !text_contains(bytes_text(*body), "Code: ");
    }
    return exchange->has_rows && (uint8_t)ARRAY_LAST(*body) == ROW_END_BYTE;
}

static bool try_node(struct engine *engine, struct node *node, struct exchange *exchange,
                     struct error *error)
{
    struct statement *statement = exchange->statement;
    bool is_query = statement->kind == STATEMENT_READ || statement->kind == STATEMENT_READ_ARRAYS;
    enum allowance allowance =
        is_query || statement->kind == STATEMENT_DEFINE ? ALLOWANCE_LONG : ALLOWANCE_SHORT;
    statement->fault = FAULT_NONE;
    struct http_client *client = take_client(engine, node, allowance, error);
    if (client == NULL) {
        return false;
    }
    struct vigil vigil = {engine, node, statement, .heard_at = calendar_monotonic()};
    http_client_guard(client, is_worth_waiting, &vigil);
    ARRAY_FREE(exchange->response.body);
    bool success = http_client_send(client, &exchange->request, &exchange->response, error);
    if (!success && vigil.has_hung) {
        fault_explain_hang(http_client_name(client), error);
    } else if (!success) {
        fault_explain_silence(http_client_name(client), error);
    } else if (!is_whole(exchange)) {
        statement->fault =
            fault_explain(&exchange->response, http_client_name(client), is_query, error);
        success = false;
    }
    return_client(engine, node, allowance, client);
    return success;
}

// A node that answers stays the first to be tried.
static bool try_nodes(struct engine *engine, struct exchange *exchange, struct error *error)
{
    int64_t began = calendar_monotonic();
    struct random random = {(uint64_t)began};
    size_t place = engine->preferred;
    int64_t pause = 2 * MILLISECOND;
    struct error refusal;
    enum fault_code fault = FAULT_NONE;
    for (size_t tried = 0; tried < engine->nodes.count; place = (place + 1) % engine->nodes.count) {
        if (try_node(engine, &engine->nodes.items[place], exchange, error)) {
            engine->preferred = place;
            return true;
        }
        if (!check_wanted(engine, exchange->statement, error) || error->kind != ERROR_UNAVAILABLE) {
            return false;
        }
        // What one node says tells more than that another is silent.
        if (exchange->statement->fault != FAULT_NONE) {
            refusal = *error;
            fault = exchange->statement->fault;
        } else if (fault != FAULT_NONE) {
            exchange->statement->fault = fault;
            *error = refusal;
        }
        if (calendar_monotonic() - began > PATIENCE) {
            engine->preferred = (place + 1) % engine->nodes.count;
            return false;
        }
        if (fault_passes(exchange->statement->fault)) {
            usleep(random_below(&random, (size_t)(pause / MICROSECOND)));
            pause = MINIMUM(2 * pause, LONGEST_PAUSE);
        } else {
            tried++;
        }
    }
    return false;
}

static bool run(struct engine *engine, struct exchange *exchange, struct error *error)
{
    struct http_request *request = &exchange->request;
    const struct clickhouse_address *address = &engine->address;
    request->method = "POST";
    request->path = "/";
    const http_header_list *settings = &engine->settings[exchange->statement->kind];
    ARRAY_APPEND(request->parameters, settings->items, settings->count);
    if (exchange->has_rows && engine->replicas > 1) {
        lag_add_settings(exchange->statement, &request->parameters);
    }
    ARRAY_PUSH(request->headers, (struct http_header){"Content-Type", "application/octet-stream"});
    if (address->user != NULL || address->password != NULL) {
        const char *user = address->user != NULL ? address->user : "default";
        ARRAY_PUSH(request->headers, (struct http_header){"X-ClickHouse-User", user});
    }
    if (address->password != NULL) {
        ARRAY_PUSH(request->headers, (struct http_header){"X-ClickHouse-Key", address->password});
    }
    bool success =
        check_wanted(engine, exchange->statement, error) && try_nodes(engine, exchange, error);
    if (!success) {
        ARRAY_FREE(exchange->response.body);
    }
    ARRAY_FREE(request->parameters);
    ARRAY_FREE(request->headers);
    return success;
}

static bool count_failure(struct engine *engine, const struct error *error)
{
    engine->failures += error->kind == ERROR_UNAVAILABLE;
    return false;
}

bool engine_select(struct engine *engine, struct statement *statement, sql_text *sql,
                   struct answer *answer, struct error *error)
{
    sql_add(sql, " FORMAT RowBinary");
    struct exchange exchange = {statement, {.body = bytes_text(*sql)}, .has_rows = true};
    bool success = run(engine, &exchange, error);
    if (!success && lag_is_harmless(engine, statement)) {
        statement->accepts_lag = true;
        success = run(engine, &exchange, error);
        statement->accepts_lag = false;
    }
    *answer = (struct answer){.body = exchange.response.body};
    answer_rewind(answer);
    ARRAY_FREE(*sql);
    return success || count_failure(engine, error);
}

bool engine_execute(struct engine *engine, struct statement *statement, sql_text *sql,
                    struct error *error)
{
    struct exchange exchange = {statement, .request = {.body = bytes_text(*sql)}};
    bool success = run(engine, &exchange, error);
    ARRAY_FREE(exchange.response.body);
    ARRAY_FREE(*sql);
    return success || count_failure(engine, error);
}

bool engine_insert(struct engine *engine, sql_text *sql, byte_list rows, struct error *error)
{
    sql_add(sql, " FORMAT RowBinary");
    ARRAY_PUSH(*sql, '\0');
    struct statement statement = {.kind = STATEMENT_WRITE};
    struct exchange exchange = {&statement, .request = {.body = bytes_text(rows)}};
    ARRAY_PUSH(exchange.request.parameters, (struct http_header){"query", sql->items});
    bool success = run(engine, &exchange, error);
    ARRAY_FREE(exchange.response.body);
    ARRAY_FREE(*sql);
    return success || count_failure(engine, error);
}
