// Mistakes about spans, clocks, threads and percentiles that other tools have made.
#include "scene.h"

// Fifty requests of 10 ms, on the thread that the spans call `thread_id`.
static void add_fifty(struct scene *scene, uint32_t thread, int64_t thread_id, double from)
{
    for (int index = 0; index < 50; index++) {
        double start = from + index * 97;
        scene_run(scene, thread, start, start + 10, NO_ID);
        scene_request(scene, "GET /a", -1, start, start + 10, thread_id);
    }
}

static void percentiles_are_nearest_rank(void **state)
{
    struct scene *scene = *state;
    uint32_t thread = scene_thread(scene, SCENE_PID, "worker");
    for (int index = 1; index <= 100; index++) {
        scene_run(scene, thread, index * 2000, index * 2010, NO_ID);
        scene_request(scene, "GET /a", -1, index * 2000, index * 2010, SCENE_PID);
    }
    scene_cut(scene, 0, 202000);
    const double *value = scene_forecast(scene)->recorded.latency.value;
    assert_near(value[STATISTIC_MEAN], 505, 0);
    assert_near(value[STATISTIC_P50], 500, 0);
    assert_near(value[STATISTIC_P95], 950, 0);
    assert_near(value[STATISTIC_P99], 990, 0);
}

static void nanoseconds_stay_exact(void **state)
{
    struct scene *scene = *state;
    scene_run(scene, scene_thread(scene, SCENE_PID, "worker"), 0, 1, NO_ID);
    scene_request(scene, "GET /a", -1, 0.0001, 0.0011, SCENE_PID);
    scene_cut(scene, 0, 1);
    assert_near(scene_forecast(scene)->recorded.latency.value[STATISTIC_P99], 0.001, 0);
    assert_true(scene_warns(scene, "too few requests"));
    assert_true(scene_warns(scene, "short"));
}

static void a_stream_is_set_apart(void **state)
{
    struct scene *scene = *state;
    add_fifty(scene, scene_thread(scene, SCENE_PID, "worker"), 0, 0);
    scene_request(scene, "GET /feed", -1, -1000, 599000, 0);
    scene_cut(scene, 0, 5000);
    const struct recorded *recorded = &scene_forecast(scene)->recorded;
    assert_int_equal(recorded->endpoints.count, 1);
    assert_near(recorded->endpoints.items[0].cpu_ms, 10, 1e-6);
    assert_near(recorded->latency.value[STATISTIC_P99], 10, 0);
    assert_true(scene_warns(scene, "GET /feed"));
}

static void spans_from_another_time_or_clock_are_refused(void **state)
{
    struct scene *scene = *state;
    add_fifty(scene, scene_thread(scene, SCENE_PID, "worker"), SCENE_PID, 0);
    scene_cut(scene, 0, 5000);
    scene_shift_spans(scene, 3600 * SECOND);
    assert_contains(scene_refusal(scene), "2023-11-14T22:13:20");
    assert_contains(scene->error.cause, "2023-11-14T23:13:20");
    scene->profile->timelines.items[0].wall_clock = false;
    assert_contains(scene_refusal(scene), "no tie to the wall clock");
}

static void another_services_spans_are_refused(void **state)
{
    struct scene *scene = *state;
    add_fifty(scene, scene_thread(scene, SCENE_PID, "worker"), 9, 0);
    scene_cut(scene, 0, 5000);
    scene_shift_spans(scene, 40 * MILLISECOND);
    const int32_t pids[] = {9, 0};
    for (size_t index = 0; index < COUNT_OF(pids); index++) {
        scene->profile->spans.resources.items[0].pid = pids[index];
        assert_contains(scene_refusal(scene), "another service");
        assert_contains(scene->error.cause, "22:13:20.040");
    }
}

static void only_the_recorded_service_names_endpoints(void **state)
{
    struct scene *scene = *state;
    add_fifty(scene, scene_thread(scene, SCENE_PID, "worker"), SCENE_PID, 0);
    ARRAY_PUSH(scene->profile->spans.resources,
               (struct span_resource){.service = scene_string(scene, "gateway"), .pid = 9});
    for (int index = 0; index < 50; index++) {
        scene_request(scene, "GET /front", -1, index * 97 - 0.1, index * 97 + 10.1, 9);
    }
    scene_cut(scene, 0, 5000);
    const struct recorded *recorded = &scene_forecast(scene)->recorded;
    assert_string_equal(recorded->service, "shop");
    assert_int_equal(recorded->endpoints.count, 1);
    assert_int_equal(recorded->requests, 50);
}

static void a_callers_skewed_clock_keeps_its_latency(void **state)
{
    struct scene *scene = *state;
    scene_run(scene, scene_thread(scene, SCENE_PID, "worker"), 100, 110, NO_ID);
    struct span *caller = scene_request(scene, "GET /a", 97, 100, 110, SCENE_PID) - 1;
    caller->start += 60 * SECOND;
    caller->end += 60 * SECOND;
    scene_cut(scene, 0, 200);
    assert_near(scene_forecast(scene)->recorded.latency.value[STATISTIC_MEAN], 13, 0);
    assert_int_equal(scene->forecast->evidence.latency, LATENCY_CALLER);
}

static void a_gap_of_lost_events_is_not_running(void **state)
{
    struct scene *scene = *state;
    uint32_t thread = scene_thread(scene, SCENE_PID, "worker");
    scene_event(scene, 0, EVENT_SWITCH_IN, thread, NO_ID);
    for (int sample = 1; sample <= 90; sample++) {
        scene_sample(scene, thread, 10 * sample);
    }
    ARRAY_PUSH(scene->timeline.losses, (struct loss){scene_time(5000), 10});
    scene_event(scene, 6000, EVENT_BLOCK, thread, NO_ID);
    scene_run(scene, thread, 9900, 10000, NO_ID);
    scene_cut(scene, 0, 10000);
    assert_near(scene_forecast(scene)->recorded.mean_cores, 0.1, 1e-9);
}

// Another container has a thread 7 too, which is busy all along.
static void a_containers_thread_id_gets_its_own_threads_time(void **state)
{
    struct scene *scene = *state;
    uint32_t other = scene_thread(scene, 5207, "worker");
    scene_run(scene, other, 0, 5000, NO_ID);
    uint32_t own = scene_thread(scene, 4107, "worker");
    add_fifty(scene, own, 7, 0);
    scene_cut(scene, 0, 5000);
    scene->profile->spans.resources.items[0].pid = 1;
    scene->options.service = "shop";
    for (int32_t known = 0; known <= 7; known += 7) {
        scene->profile->timelines.items[0].threads.items[own].namespace_tid = known;
        scene->profile->timelines.items[0].threads.items[other].namespace_tid = known;
        const struct forecast *forecast = scene_forecast(scene);
        assert_near(forecast->recorded.endpoints.items[0].cpu_ms, 10, 1e-6);
        assert_near(forecast->evidence.coverage, 0.5 / 5.5, 1e-6);
    }
}

static void a_thread_id_used_again_is_another_thread(void **state)
{
    struct scene *scene = *state;
    for (int use = 0; use < 2; use++) {
        uint32_t thread = scene_thread(scene, 300, "worker");
        scene_event(scene, use * 5000, EVENT_SWITCH_IN, thread, NO_ID);
        scene_event(scene, use * 5010 + 10, EVENT_EXIT, thread, NO_ID);
        scene_request(scene, "GET /a", -1, use * 5000, use * 5010 + 10, 300);
    }
    scene_cut(scene, 0, 6000);
    const struct recorded *recorded = &scene_forecast(scene)->recorded;
    assert_near(recorded->mean_cores * recorded->seconds, 0.030, 1e-9);
    assert_near(recorded->endpoints.items[0].cpu_ms, 15, 1e-6);
}

static void restarts_are_one_replica(void **state)
{
    struct scene *scene = *state;
    for (int life = 0; life < 4; life++) {
        add_fifty(scene, scene_thread(scene, scene->pid, "worker"), scene->pid, life * 6000);
        scene_cut(scene, life * 6000, life * 6000 + 5000);
    }
    const struct forecast *forecast = scene_forecast(scene);
    assert_int_equal(forecast->recorded.instances, 4);
    assert_int_equal(forecast->recorded.replicas, 1);
    assert_near(forecast->advice.saved_cores, 4 - forecast->advice.limit_cores, 1e-9);
}

static void replicas_are_never_merged(void **state)
{
    struct scene *scene = *state;
    for (int replica = 0; replica < 2; replica++) {
        add_fifty(scene, scene_thread(scene, scene->pid, "worker"), scene->pid, 0);
        scene_cut(scene, 0, 5000);
    }
    scene->options.limit_kind = LIMIT_CPUSET;
    ARRAY_PUSH(scene->options.cores, 1);
    const struct forecast *forecast = scene_forecast(scene);
    assert_int_equal(forecast->recorded.replicas, 2);
    assert_int_equal(forecast->recorded.requests, 100);
    assert_near(forecast->candidates.items[0].impacted_share, 0, 0);
    assert_near(forecast->candidates.items[0].latency.value[STATISTIC_P99], 10, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(percentiles_are_nearest_rank),
        SCENE_TEST(nanoseconds_stay_exact),
        SCENE_TEST(a_stream_is_set_apart),
        SCENE_TEST(spans_from_another_time_or_clock_are_refused),
        SCENE_TEST(another_services_spans_are_refused),
        SCENE_TEST(only_the_recorded_service_names_endpoints),
        SCENE_TEST(a_callers_skewed_clock_keeps_its_latency),
        SCENE_TEST(a_gap_of_lost_events_is_not_running),
        SCENE_TEST(a_containers_thread_id_gets_its_own_threads_time),
        SCENE_TEST(a_thread_id_used_again_is_another_thread),
        SCENE_TEST(restarts_are_one_replica),
        SCENE_TEST(replicas_are_never_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
