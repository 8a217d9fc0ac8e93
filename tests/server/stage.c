#include "stage.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/waiting.h"

struct stage stage;
static byte_list heard;

static void echo_one(struct call *call, const char *name, struct text bytes)
{
    const struct text pieces[] = {text_of(name), text_of("="), bytes, text_of(";")};
    for (size_t index = 0; index < COUNT_OF(pieces); index++) {
        bytes_append_text(&call->reply->body, pieces[index]);
    }
}

static bool echo(struct call *call, struct error *error)
{
    (void)error;
    ARRAY_EACH (parameter, call->request->parameters) {
        echo_one(call, parameter->name, text_of(parameter->value));
    }
    ARRAY_EACH (part, call->request->parts) {
        echo_one(call, part->name, part->bytes);
    }
    if (call->reply->body.count == 0) {
        echo_one(call, "body", call->request->body);
    }
    return true;
}

static size_t number_of(const struct call *call, const char *name)
{
    return strtoul(http_request_parameter(call->request, name), NULL, 10);
}

static bool fail_so(struct call *call, struct error *error)
{
    echo_one(call, "half", text_of("done"));
    return error_set(error, "Mend it.", "it broke") ||
           error_mark(error, (enum error_kind)number_of(call, "kind"));
}

static bool large(struct call *call, struct error *error)
{
    (void)error;
    size_t size = number_of(call, "size");
    call->reply->body = (byte_list){NEW(char, size), size, size};
    return true;
}

static bool hold_on(struct call *call, struct error *error)
{
    stage.niceness = getpriority(PRIO_PROCESS, 0);
    stage.entered++;
    while (!stage.is_open && !progress_is_cancelled(call->progress)) {
        usleep(5000);
    }
    stage.cancelled += progress_is_cancelled(call->progress);
    return progress_check(call->progress, error);
}

static bool commit(struct call *call, struct error *error)
{
    waiting_begin();
    return hold_on(call, error);
}

static bool greedy(struct call *call, struct error *error)
{
    const size_t step = (size_t)1 << 20;
    note_list blocks = {0};
    while (blocks.count < 512 && !progress_is_cancelled(call->progress)) {
        ARRAY_PUSH(blocks, memset(NEW(char, step), 1, step));
        usleep(2000);
    }
    notes_free(&blocks);
    return progress_check(call->progress, error);
}

static const struct route routes[] = {
    {"POST", "/echo", ACCESS_WRITE, LANE_INGEST, echo, NULL},
    {"GET", "/fail", ACCESS_READ, LANE_QUERY, fail_so, NULL},
    {"GET", "/large", ACCESS_READ, LANE_QUERY, large, NULL},
    {"POST", "/ingest", ACCESS_WRITE, LANE_INGEST, hold_on, NULL},
    {"POST", "/commit", ACCESS_WRITE, LANE_INGEST, commit, NULL},
    {"GET", "/query", ACCESS_READ, LANE_QUERY, hold_on, NULL},
    {"GET", "/forecast", ACCESS_READ, LANE_FORECAST, hold_on, NULL},
    {"GET", "/greedy", ACCESS_READ, LANE_QUERY, greedy, NULL},
};

static void ignore_line(const char *line)
{
    (void)line;
}

void stage_start(size_t memory_limit)
{
    static const struct route_group group = {routes, COUNT_OF(routes)};
    static const struct route_group *const groups[] = {&group, &operation_routes, NULL};
    static const struct access_rules access;
    static struct listener listener;
    struct error error;
    assert_true(listener_open(&listener, "0", &error));
    struct server_options options = {.listener = &listener,
                                     .groups = groups,
                                     .access = &access,
                                     .body_limit = STAGE_BODY_LIMIT,
                                     .memory_limit = memory_limit,
                                     .log = ignore_line};
    stage = (struct stage){.port = (int)strtol(strrchr(listener.url, ':') + 1, NULL, 10)};
    stage.server = server_start(&options, &error);
    assert_non_null(stage.server);
}

int stage_finish(void **state)
{
    (void)state;
    stage.is_open = true;
    if (stage.server != NULL) {
        server_stop(stage.server);
    }
    stage.server = NULL;
    ARRAY_FREE(heard);
    return 0;
}

void await_count(const atomic_int *count, int wanted)
{
    for (int tries = 0; *count < wanted && tries < 12000; tries++) {
        usleep(5000);
    }
    assert_int_equal(*count, wanted);
}

int ask(const char *line, const char *headers, struct text body)
{
    int wire = wire_connect(stage.port);
    char *head = memory_format("%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                               "Content-Length: %zu\r\n%s\r\n",
                               line, body.size, headers);
    assert_true(wire_send(wire, text_of(head)) && wire_send(wire, body));
    free(head);
    return wire;
}

struct answer hear(int wire)
{
    char piece[16384];
    ssize_t size = 0;
    heard.count = 0;
    while ((size = read(wire, piece, sizeof piece)) > 0) {
        bytes_append_text(&heard, (struct text){piece, size});
    }
    close(wire);
    struct text rest = bytes_text(heard);
    struct answer answer = {.head = text_first(rest, text_find(rest, "\r\n\r\n")), .body = rest};
    assert_true(text_take_through(&answer.body, "\r\n\r\n") && text_take(&rest, "HTTP/1.1 "));
    answer.status = (int)strtol(rest.start, NULL, 10);
    return answer;
}
