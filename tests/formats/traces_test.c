// Jaeger's and Zipkin's JSON. In the test data, ' stands for ".
#include "fixture.h"

#define START (1700000000 * SECOND + 7 * MICROSECOND)

#define JAEGER_SPAN(id, rest)                                                                      \
    "{'traceID':'1000000000000000f','spanID':'" id "','operationName':'handle','processID':'p1',"  \
    "'startTime':1700000000000007," rest "}"
#define JAEGER_TRACE(spans)                                                                        \
    "{'spans':[" spans "],'processes':{'p1':{'serviceName':'shop','tags':["                        \
    "{'key':'hostname','value':'box'},{'key':'process.pid','type':'int64','value':41}]}}}"
#define JAEGER                                                                                     \
    "{'data':[" JAEGER_TRACE(JAEGER_SPAN(                                                          \
        "a",                                                                                       \
        "'duration':25000,'references':[{'refType':'FOLLOWS_FROM','spanID':'1'},"                  \
        "{'refType':'CHILD_OF','spanID':'00b'}],'tags':[{'key':'span.kind','value':'server'},"     \
        "{'key':'http.method','value':'GET'},{'key':'http.route','value':'/orders/{id}'},"         \
        "{'key':'thread.id','value':42}]")) "],'errors':null}"

#define ZIPKIN_SPAN(kind, rest)                                                                    \
    "{'traceId':'000000000000000f','id':'000000000000000a','parentId':'0000000000000001',"         \
    "'kind':'" kind "','name':'get','timestamp':1700000000000007," rest "}"
#define ZIPKIN_SERVER                                                                              \
    ZIPKIN_SPAN("SERVER",                                                                          \
                "'duration':25000,'localEndpoint':{'serviceName':'shop','ipv4':'1.2.3.4'}"         \
                ",'tags':{'http.method':'GET','http.path':'/orders/12','thread.id':'42'}")
#define ZIPKIN "[[" ZIPKIN_SPAN("CLIENT", "'duration':30000") "," ZIPKIN_SERVER "]]"

// It lives until the next call.
static struct text quoted(const char *text)
{
    static char json[4096];
    size_t size = strlen(text);
    assert_true(size < sizeof json);
    memcpy(json, text, size + 1);
    for (char *quote = strchr(json, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    return (struct text){json, size};
}

static void jaeger_counts_in_microseconds(void **state)
{
    (void)state;
    struct profile *profile = read_bytes(quoted(JAEGER));
    assert_int_equal(profile->spans.spans.count, 1);
    const struct span *span = profile->spans.spans.items;
    assert_int_equal(span->start, START);
    assert_int_equal(span->end, START + 25 * MILLISECOND);
    assert_true(span->trace_id[0] == 1 && span->trace_id[1] == 15);
    assert_true(span->id == 10 && span->parent_id == 11 && span->thread_id == 42);
    assert_int_equal(span->kind, SPAN_SERVER);
    assert_string_equal(string_of(profile, span->name), "GET /orders/{id}");
    const struct span_resource *resource = &profile->spans.resources.items[span->resource];
    assert_string_equal(string_of(profile, resource->service), "shop");
    assert_string_equal(string_of(profile, resource->host), "box");
    assert_int_equal(resource->pid, 41);
    profile_free(profile);
}

static void a_span_that_ends_before_it_starts_is_left_out(void **state)
{
    (void)state;
    struct profile *profile = read_bytes(quoted(JAEGER_TRACE(JAEGER_SPAN("1", "'duration':10000") "," JAEGER_SPAN(
        "2",
        "'duration':-"
        "5000")) "\n" JAEGER_TRACE(JAEGER_SPAN("3",
                                               "'duration':18446744073709546616") "," JAEGER_SPAN("4",
                                                                                                  "'duration':20000"))));
    assert_int_equal(profile->spans.spans.count, 2);
    assert_one_warning(profile, "2 spans with the end before the start");
    profile_free(profile);
}

static void zipkins_server_shares_its_callers_id(void **state)
{
    (void)state;
    struct profile *profile = read_bytes(quoted(ZIPKIN "[" ZIPKIN_SERVER "]"));
    assert_int_equal(profile->spans.spans.count, 2);
    assert_one_warning(profile, "1 repeated span");
    const struct span *client = &profile->spans.spans.items[0];
    const struct span *server = &profile->spans.spans.items[1];
    assert_true(client->kind == SPAN_CLIENT && client->parent_id == 1);
    assert_true(server->parent_id == client->id && server->thread_id == 42);
    assert_true(server->start == START && server->end == START + 25 * MILLISECOND);
    assert_string_equal(string_of(profile, server->name), "GET /orders/:id");
    assert_string_equal(
        string_of(profile, profile->spans.resources.items[server->resource].instance), "1.2.3.4");
    profile_free(profile);
}

#define ONE_TRACE JAEGER_TRACE(JAEGER_SPAN("1", "'duration':1"))
#define ERRORS "'errors':[{'code':500,'msg':'timed out'}]"

static void an_answer_reads_alike_walked_or_whole(void **state)
{
    (void)state;
    const char *const answers[] = {
        "{'data':[" ONE_TRACE "]," ERRORS "}",
        "{" ERRORS ",'total':0,\n'data' : [" ONE_TRACE "]}",
        "[{'data':[" ONE_TRACE "]," ERRORS "}]",
        ONE_TRACE "{'data':null," ERRORS "}",
    };
    for (size_t index = 0; index < COUNT_OF(answers); index++) {
        struct profile *profile = read_bytes(quoted(answers[index]));
        assert_int_equal(profile->spans.spans.count, 1);
        assert_one_warning(profile, "timed out");
        profile_free(profile);
    }
}

static void faults_are_named(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"{'data':[],'total':0,'limit':0,'offset':0,'errors':null}", "it has no spans"},
        {JAEGER_TRACE(JAEGER_SPAN("xyz", "'duration':1")), "span 1 of the document"},
        {JAEGER_TRACE(JAEGER_SPAN("1", "'duration':1e17")), "isn't in microseconds"},
        {"{'spans':[" JAEGER_SPAN("1", "'duration':1") "]}", "isn't among the trace's processes"},
        {"[{'traceId':'f','id':'a','binaryAnnotations':[]}]", "version 1"},
        {"[{'traceId':'f','id':'a','kind':'SERVER','timestamp':1700000000000,'duration':1}]",
         "isn't in microseconds"},
        {"[" ZIPKIN_SERVER ",7]", "something other than traces or spans"},
        {"[" ZIPKIN_SERVER ",", "cut off"},
        {ZIPKIN "\n[" ZIPKIN_SERVER ",\n{'id':}]", ":3: byte "},
        {JAEGER "\n\n{'data':[" JAEGER_TRACE(JAEGER_SPAN("1", "'duration':1")) ",\n" JAEGER_TRACE(
             "7") "]}",
         ":3: span 2 of the document"},
        {JAEGER "\n{'data':[7]}", ":2: the document that starts here has a trace without"},
        {JAEGER "\n{'data':[],\n'errors':nul}", ":3: byte "},
        {JAEGER "\n{'data':[]", "cut off"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_refused(quoted(cases[index][0]), cases[index][1]);
    }
}

static void damage_gives_an_error_or_a_valid_model(void **state)
{
    (void)state;
    assert_survives_damage(quoted(JAEGER));
    assert_survives_damage(quoted(ZIPKIN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jaeger_counts_in_microseconds),
        cmocka_unit_test(a_span_that_ends_before_it_starts_is_left_out),
        cmocka_unit_test(zipkins_server_shares_its_callers_id),
        cmocka_unit_test(an_answer_reads_alike_walked_or_whole),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(damage_gives_an_error_or_a_valid_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
