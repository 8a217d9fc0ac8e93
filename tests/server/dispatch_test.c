// Routing, lanes and overload, on routes whose timing the test decides.
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/random.h"
#include "server/footprint.h"
#include "stage.h"

#define MEBIBYTE ((size_t)1 << 20)
#define AMPLE (4096 * MEBIBYTE)
#define MULTIPART "Content-Type: multipart/form-data; boundary=edge\r\n"
#define NOTHING text_of("")

static int start(void **state)
{
    (void)state;
    stage_start(AMPLE);
    return 0;
}

static int status_of(const char *line)
{
    return hear(ask(line, "", NOTHING)).status;
}

static void assert_same(struct text found, struct text wanted)
{
    assert_int_equal(found.size, wanted.size);
    assert_memory_equal(found.start, wanted.start, wanted.size);
}

// Returns the first of the connections that has a reply.
static size_t await_any(const int *wires, size_t count)
{
    struct pollfd *polled = NEW(struct pollfd, count);
    for (size_t index = 0; index < count; index++) {
        polled[index] = (struct pollfd){wires[index], POLLIN, 0};
    }
    assert_true(poll(polled, count, 60000) > 0);
    size_t first = 0;
    while (polled[first].revents == 0) {
        first++;
    }
    free(polled);
    return first;
}

static void parameters_are_decoded_in_order(void **state)
{
    (void)state;
    struct answer answer = hear(ask("POST /echo?b=%7Bx%3D%22y%22%7D&a=1+2&b&", "", NOTHING));
    assert_same(answer.body, text_of("b={x=\"y\"};a=1 2;b=;"));
    assert_int_equal(status_of("POST /echo?a=1%002"), 400);
}

static void each_kind_of_error_has_its_status(void **state)
{
    (void)state;
    const int statuses[] = {
        [ERROR_INPUT] = 400, [ERROR_ADDRESS] = 400,     [ERROR_TOO_LARGE] = 413,
        [ERROR_BUSY] = 429,  [ERROR_UNAVAILABLE] = 503, [ERROR_CANCELLED] = 503};
    for (size_t kind = 0; kind < COUNT_OF(statuses); kind++) {
        char line[32];
        snprintf(line, sizeof line, "GET /fail?kind=%zu", kind);
        struct answer answer = hear(ask(line, "", NOTHING));
        assert_int_equal(answer.status, statuses[kind]);
        assert_int_equal(text_contains(answer.head, "Retry-After: 1"), kind >= ERROR_BUSY);
        assert_true(text_contains(answer.body, "\"cause\": \"it broke\""));
        assert_false(text_contains(answer.body, "half"));
    }
}

// Bytes that keep coming close to a boundary.
static void add_random_part(struct random *random, byte_list *body, byte_list *wanted)
{
    const struct text pieces[] = {{"\r\n", 2}, {"\r", 1},        {"--", 2},        {"\0", 1},
                                  {"\xff", 1}, {"\r\n--edg", 7}, {"\n\n--edge", 8}};
    bytes_append_text(body, text_of("--edge\r\nContent-Disposition: form-data; name=\"part\"; "
                                    "filename=\"a.pprof\"\r\n\r\n"));
    bytes_append_text(wanted, text_of("part="));
    size_t most = random_next(random) % 2 ? 4 : 12000;
    for (size_t count = 1 + random_next(random) % most; count > 0; count--) {
        struct text piece = pieces[random_next(random) % COUNT_OF(pieces)];
        bytes_append_text(body, piece);
        bytes_append_text(wanted, piece);
    }
    bytes_append_text(body, text_of("\r\n"));
    bytes_append_text(wanted, text_of(";"));
}

static void binary_parts_arrive_whole(void **state)
{
    (void)state;
    struct random random = {1};
    for (size_t round = 0; round < 200; round++) {
        byte_list body = {0};
        byte_list wanted = {0};
        for (size_t part = 0; part <= round % 3; part++) {
            add_random_part(&random, &body, &wanted);
        }
        bytes_append_text(&body, text_of(round % 2 ? "--edge--" : "--edge--\r\n"));
        byte_list packed = bytes_gzipped(bytes_text(body));
        int wire = round % 5 ? ask("POST /echo", MULTIPART, bytes_text(body))
                             : ask("POST /echo", MULTIPART "Content-Encoding: gzip\r\n",
                                   bytes_text(packed));
        assert_same(hear(wire).body, bytes_text(wanted));
        ARRAY_FREE(packed);
        ARRAY_FREE(body);
        ARRAY_FREE(wanted);
    }
}

static void a_multipart_body_cut_anywhere_is_refused(void **state)
{
    (void)state;
    struct text whole = text_of("--edge\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n"
                                "\r\n--edge\r\ncontent-disposition: form-data; name=\"b\"\r\n\r\n"
                                "two\r\n--edge--");
    assert_same(hear(ask("POST /echo", MULTIPART, whole)).body, text_of("a=;b=two;"));
    for (size_t size = 0; size < whole.size; size++) {
        assert_int_equal(hear(ask("POST /echo", MULTIPART, text_first(whole, size))).status, 400);
    }
    assert_int_equal(hear(ask("POST /echo", "Content-Type: multipart/form-data\r\n", whole)).status,
                     400);
}

static void large_replies_are_gzipped_when_accepted(void **state)
{
    (void)state;
    const struct {
        const char *header;
        bool packs;
    } cases[] = {{"", false},
                 {"Accept-Encoding: br, GZIP;q=0.5\r\n", true},
                 {"Accept-Encoding: gzip; q=0.0, br\r\n", false}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct answer answer = hear(ask("GET /large?size=99999", cases[index].header, NOTHING));
        assert_int_equal(text_contains(answer.head, "Content-Encoding: gzip"), cases[index].packs);
        assert_int_equal(answer.body.size < 99999, cases[index].packs);
    }
}

static void sixty_four_writers_wait_for_one_commit(void **state)
{
    (void)state;
    int wires[64];
    for (size_t index = 0; index < COUNT_OF(wires); index++) {
        wires[index] = ask("POST /commit", "", NOTHING);
    }
    await_count(&stage.entered, COUNT_OF(wires));
    stage.is_open = true;
    for (size_t index = 0; index < COUNT_OF(wires); index++) {
        assert_int_equal(hear(wires[index]).status, 200);
    }
}

static void a_full_lane_refuses_and_holds_up_no_other(void **state)
{
    (void)state;
    int wires[19];
    for (size_t index = 0; index < COUNT_OF(wires); index++) {
        wires[index] = ask("GET /forecast", "", NOTHING);
        await_count(&stage.entered, MINIMUM((int)index + 1, 2));
    }
    size_t refused = await_any(wires, COUNT_OF(wires));
    struct answer answer = hear(wires[refused]);
    assert_int_equal(answer.status, 429);
    assert_true(text_contains(answer.head, "Retry-After: 1"));
    assert_int_equal(stage.niceness, MINIMUM(getpriority(PRIO_PROCESS, 0) + 15, 19));

    assert_int_equal(status_of("POST /echo"), 200);
    assert_int_equal(status_of("GET /large?size=1"), 200);
    assert_int_equal(status_of("GET /ready"), 200);
    stage.is_open = true;
    for (size_t index = 0; index < COUNT_OF(wires); index++) {
        assert_true(index == refused || hear(wires[index]).status == 200);
    }
}

static void a_client_that_goes_away_cancels_its_call(void **state)
{
    (void)state;
    int wire = ask("GET /query", "", NOTHING);
    await_count(&stage.entered, 1);
    close(wire);
    await_count(&stage.cancelled, 1);
}

static void *stop_server(void *server)
{
    server_stop(server);
    return NULL;
}

static void a_stop_cancels_forecasts_and_finishes_ingest(void **state)
{
    (void)state;
    int forecast = ask("GET /forecast", "", NOTHING);
    int ingest = ask("POST /ingest", "", NOTHING);
    await_count(&stage.entered, 2);
    pthread_t stopper;
    assert_int_equal(pthread_create(&stopper, NULL, stop_server, stage.server), 0);
    stage.server = NULL;
    assert_int_equal(hear(forecast).status, 503);
    stage.is_open = true;
    assert_int_equal(hear(ingest).status, 200);
    pthread_join(stopper, NULL);
}

static void a_call_that_outgrows_memory_is_cancelled(void **state)
{
    (void)state;
    footprint_prepare();
    stage_start(2 * footprint_measure() + 32 * MEBIBYTE);
    struct answer answer = hear(ask("GET /greedy", "", NOTHING));
    assert_int_equal(answer.status, 413);
    assert_true(text_contains(answer.body, "--memory"));
}

// The replies' pages are never touched, so only the server's own count is short.
static void clients_that_read_nothing_give_way(void **state)
{
    (void)state;
    stage_start(1024 * MEBIBYTE);
    int wires[3];
    for (size_t index = 0; index < COUNT_OF(wires); index++) {
        wires[index] = ask("GET /large?size=100000000", "", NOTHING);
        await_any(&wires[index], 1);
    }
    assert_int_equal(status_of("GET /large?size=1"), 200);
    struct text body = {NEW(char, STAGE_BODY_LIMIT), STAGE_BODY_LIMIT};
    int status = 429;
    for (int tries = 0; status == 429 && tries < 600; tries++) {
        usleep(100000);
        status = hear(ask("POST /echo", "", body)).status;
    }
    assert_int_equal(status, 200);
    assert_true(hear(wires[0]).body.size < 100000000);
    free((char *)body.start);
    close(wires[1]);
    close(wires[2]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stage_finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_call_that_outgrows_memory_is_cancelled, stage_finish),
        cmocka_unit_test_teardown(clients_that_read_nothing_give_way, stage_finish),
        TEST(parameters_are_decoded_in_order),
        TEST(each_kind_of_error_has_its_status),
        TEST(binary_parts_arrive_whole),
        TEST(a_multipart_body_cut_anywhere_is_refused),
        TEST(large_replies_are_gzipped_when_accepted),
        TEST(sixty_four_writers_wait_for_one_commit),
        TEST(a_full_lane_refuses_and_holds_up_no_other),
        TEST(a_client_that_goes_away_cancels_its_call),
        TEST(a_stop_cancels_forecasts_and_finishes_ingest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
