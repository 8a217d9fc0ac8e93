// Access logs and CSV. Most cases are one request, written in another way.
#include "fixture.h"
#include "formats/requests/endpoint.h"

#define START (1700000000 * SECOND + 100 * MILLISECOND)
#define ISO "2023-11-14T22:13:20.100Z"
#define REQUEST "\"GET /orders/12?a=b HTTP/1.1\" 200 "
#define COMBINED "10.0.0.1 - - [14/Nov/2023:22:13:20 +0000] " REQUEST "612 \"9.999\" \"a [b] c=d\""
#define NGINX COMBINED " rt=0.025 uct=\"0.000\" urt=\"0.024, 0.001\" msec=1700000000.125\n"
#define INGRESS                                                                                    \
    COMBINED                                                                                       \
    " 80 0.025 [default-shop-80] [] 10.1.0.4:80, 10.1.0.5:80 0, 612 0.001, 0.024 502, 200 ab"
#define ENVOY_TAIL " 0 612 25 24 \"-\" \"curl \"8\"\" \"id\" \"shop\" \"10.1.0.5:80\""
#define ENVOY "[" ISO "] " REQUEST "-" ENVOY_TAIL "\n"
#define ISTIO(cluster)                                                                             \
    "[" ISO "] " REQUEST "- via_upstream - \"-\"" ENVOY_TAIL " " cluster " - - - - default\n"
#define ENVOY_JSON                                                                                 \
    "{\"start_time\":\"" ISO "\",\"method\":\"GET\",\"path\":\"/orders/12\",\"duration\":25,"      \
    "\"response_flags\":\"-\",\"upstream_host\":null}"
#define HEADER "endpoint,start,duration_ms\n"
#define ROW(duration) "GET /orders/12," ISO "," duration "\n"

static int64_t duration_of(const struct profile *profile, size_t index)
{
    assert_true(index < profile->spans.spans.count);
    return profile->spans.spans.items[index].end - profile->spans.spans.items[index].start;
}

static void assert_the_request(const char *text, uint64_t parent, const char *warning)
{
    struct profile *profile = read_text(text);
    const struct span *span = profile->spans.spans.items;
    if (profile->spans.spans.count != 1 || span->start != START || span->kind != SPAN_SERVER ||
        duration_of(profile, 0) != 25 * MILLISECOND || span->parent_id != parent ||
        profile->warnings.count != (warning != NULL)) {
        fail_msg("misread: %s", text);
    }
    assert_string_equal(string_of(profile, span->name), "GET /orders/:id");
    if (warning != NULL) {
        assert_one_warning(profile, warning);
    }
    profile_free(profile);
}

static void proxies_and_load_generators_are_callers(void **state)
{
    (void)state;
    const char *const logs[] = {
        NGINX,
        COMBINED " \"-\" 0.024 0.025 1700000000.125\r\n",
        COMBINED " upstream_response_time=0.024 request_time=0.025 1700000000.125",
        "10.0.0.1 - - [1700000000.125] " REQUEST "612 0.025\n",
        "[2023-11-14T22:13:20+00:00] " REQUEST "0.025 1700000000.125\n",
        INGRESS " 1700000000.125\n",
        "{\"msec\":1700000000.125,\"request\":\"GET /orders/12 "
        "HTTP/2.0\",\"request_time\":0.025}\n",
        "{\"time\":\"1700000000.125\",\"request_method\":\"GET\",\"request_uri\":\"/orders/1\","
        "\"request_time\":\"0.025\",\"pid\":\"7\"}\n",
        ENVOY,
        ISTIO("inbound|80||"),
        ENVOY_JSON "\n",
        "[\n" ENVOY_JSON "\n]\n",
        "timeStamp,elapsed,label,responseMessage,Latency\n1700000000100,25,GET /orders/3,OK,9\n"
        "1700000000100,90,Shop,\"Number of samples in transaction : 2, number of failing : 0\",0\n",
        "metric_name,timestamp,metric_value,method,name,url\nvus,1700000000125000,1.000000,,,\n"
        "http_req_duration,1700000000125000,25.000000,GET,http://shop/orders/1,http://x/\n",
        "endpoint,start,duration,timed_by\nGET /orders/1," ISO ",25ms,caller\n",
    };
    for (size_t index = 0; index < COUNT_OF(logs); index++) {
        assert_the_request(logs[index], TIMED_BY_CALLER, NULL);
    }
    assert_the_request("2023/11/14 22:13:19 [notice] 1#1: start\n" NGINX "\n"
                       "[" ISO "] \"- - -\" 0 -" ENVOY_TAIL "\n",
                       TIMED_BY_CALLER, ":1: left out 2 lines with no request");
}

static void tables_are_read_as_people_save_them(void **state)
{
    (void)state;
    const char *const tables[] = {
        HEADER ROW("25"),
        "\xef\xbb\xbfMy \"report\"\r\n;;\r\nURL;Method;End Time;Duration (s)\r\n\r\n"
        "https://shop/orders/1;get;1700000000,125;0,025\r\n;;;\r\n",
        "name\tstartTimeUnixNano\tendTimeUnixNano\tduration\rGET /orders/1\t1700000000100000000\t"
        "1700000000125000000\t7",
        "note, \"Route\" ,start,latency\n\"a \"\"b\"\",\nc\",GET /orders/1,1.7000000001E+12,25000 "
        "\xc2\xb5s\n",
        "path,date,start (UTC),elapsed\nGET /orders/1,14.11.2023,22:13:20.1,00:00:00.025\n",
        "request,start_us,duration_us\nGET /orders/1,\"1,700,000,000,100,000\",\"25,000.0\"\n",
        HEADER ROW("25") HEADER,
    };
    for (size_t index = 0; index < COUNT_OF(tables); index++) {
        assert_the_request(tables[index], 0, NULL);
    }
    assert_the_request(HEADER "GET /orders/1,2023-11-14 22:13:20.1,25\n", 0, "taken as UTC");
    assert_the_request("path,timestamp,duration_ms\n" ROW("25"), 0, "taken as its start");
    assert_the_request(HEADER ROW("25") ROW("N/A") ROW(""), 0, ":3: left out 2 lines");
    assert_the_request(HEADER ROW("25") "Total,1700000000100,25\n", 0, ":3: left out 1 line");
    assert_the_request(HEADER ROW("25") ROW("-5"), 0, "the end before the start");
}

static void the_whole_file_settles_a_mark(void **state)
{
    (void)state;
    struct profile *profile = read_text(HEADER ROW("2.5") ROW("\"1,234\"") ROW("1.234"));
    assert_int_equal(duration_of(profile, 1), 1234 * MILLISECOND);
    assert_int_equal(duration_of(profile, 2), 1234 * MICROSECOND);
    profile_free(profile);
    profile = read_text(HEADER ROW("\"1,234\"") ROW("\"2,5\""));
    assert_int_equal(duration_of(profile, 0), 1234 * MICROSECOND);
    profile_free(profile);
}

static void equal_rows_are_separate_requests(void **state)
{
    (void)state;
    struct profile *profile = read_text(NGINX NGINX NGINX);
    assert_true(profile->spans.spans.count == 3 && profile->warnings.count == 0);
    profile_free(profile);
}

static void upstreams_tell_services_and_replicas_apart(void **state)
{
    (void)state;
    struct profile *profile = read_text(INGRESS " 1700000000.125\n");
    const struct span_resource *resource = profile->spans.resources.items;
    assert_string_equal(string_of(profile, resource->service), "default-shop-80");
    assert_string_equal(string_of(profile, resource->instance), "10.1.0.5:80");
    profile_free(profile);

    profile = read_text(ISTIO("outbound|80||shop.default"));
    assert_int_equal(profile->spans.spans.items[0].kind, SPAN_SERVER);
    assert_string_equal(string_of(profile, profile->spans.resources.items->service),
                        "shop.default");
    profile_free(profile);

    profile = read_text(ISTIO("outbound|80||stock.default") ISTIO("inbound|80||"));
    assert_int_equal(profile->spans.spans.items[0].kind, SPAN_CLIENT);
    assert_int_equal(profile->spans.spans.items[1].kind, SPAN_SERVER);
    profile_free(profile);
}

static void what_is_missing_or_ambiguous_is_refused(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {COMBINED "\n", ":1: there is no duration"},
        {INGRESS "\n", ":1: the times are whole seconds"},
        {NGINX COMBINED " rt=0.025\n" NGINX, ":2: the times are whole seconds"},
        {NGINX COMBINED " rt=0.025 msec=1700000000.1", ":2: the file is cut off"},
        {NGINX COMBINED " rt=0.0", ":2: the file is cut off"},
        {ENVOY "[" ISO "] \"GET /or", ":2: the file is cut off"},
        {ENVOY_JSON "\n{\"path\":\n" ENVOY_JSON, ":2: the line isn't one JSON object"},
        {"endpoint,start,duration\n" ROW("25"), ":2: the duration \"25\" has no unit"},
        {"endpoint,duration_ms\n/a,25\n", ":1: there is no start or end time"},
        {"start,end\n1,2\n", ":1: nothing names the endpoint"},
        {HEADER, "it has no requests"},
        {COMBINED " 0.025 1700000000.125\r" NGINX, ":1: a carriage return alone"},
        {"{\"msec\":1700000000.125,\"uri\":\"/a\",\"duration\":25}\n", "has no unit"},
        {HEADER "/a,1.7E+12,25\n", ":2: the time \"1.7E+12\" has been rounded"},
        {HEADER "/a,01/02/2024 10:00:00.5,25\n", "the day or the month first"},
        {HEADER "/a,12.5,25\n", "isn't a Unix time"},
        {HEADER "/a,13:20.1,25\n", "isn't a date with a time of day"},
        {HEADER "/a,1700000000,25\n", "whole seconds"},
        {HEADER ROW("25,5"), ":2: the row has 4 cells"},
        {HEADER ROW("\"1,234\"") ROW("7"), ":2: the duration \"1,234\" could have"},
        {HEADER ROW("1e30"), "isn't a length of time"},
        {HEADER ROW("\"25") ROW("25"), ":2: a quote that opens in this row is never closed"},
        {HEADER ROW("25") "/a,2023-11", ":3: the file is cut off"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_refused(text_of(cases[index][0]), cases[index][1]);
    }
}

static void ids_leave_paths(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"/v2/users/123/orders/4.json#top", "GET /v2/users/:id/orders/:id.json"},
        {"/a/123e4567-e89b-12d3-a456-426614174000/", "GET /a/:id/"},
        {"/blobs/9f86d081884c7d65;session=1", "GET /blobs/:id"},
        {"/jobs/01ARZ3NDEKTSV4RRFFQ69G5FAV", "GET /jobs/:id"},
        {"/feed/facade/oauth2/s3/add-face", "GET /feed/facade/oauth2/s3/add-face"},
        {"/shop.v1.Orders/ListV2", "GET /shop.v1.Orders/ListV2"},
        {"http://shop:80?next=/a", "GET /"},
        {"OPTIONS * HTTP/1.1", "OPTIONS *"},
        {"Check out 2?", "Check out 2?"},
    };
    byte_list buffer = {0};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct text name = endpoint_name(&buffer, text_of("GET"), text_of(cases[index][0]));
        assert_true(text_equals(name, cases[index][1]));
    }
    ARRAY_FREE(buffer);
}

static void damage_gives_an_error_or_a_valid_model(void **state)
{
    (void)state;
    assert_survives_damage(text_of(NGINX ISTIO("inbound|80||") ENVOY_JSON "\n"));
    assert_survives_damage(text_of(HEADER ROW("\"1,234.5\"") "/a,14/Nov/23 1:02:03.4 PM,1e3us\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(proxies_and_load_generators_are_callers),
        cmocka_unit_test(tables_are_read_as_people_save_them),
        cmocka_unit_test(the_whole_file_settles_a_mark),
        cmocka_unit_test(equal_rows_are_separate_requests),
        cmocka_unit_test(upstreams_tell_services_and_replicas_apart),
        cmocka_unit_test(what_is_missing_or_ambiguous_is_refused),
        cmocka_unit_test(ids_leave_paths),
        cmocka_unit_test(damage_gives_an_error_or_a_valid_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
