// Recordings that would give a confident wrong number, if they were taken at their word.
#include "scene.h"

static void assert_no_advice(struct scene *scene, const char *words)
{
    const struct advice *advice = &scene_forecast(scene)->advice;
    assert_false(advice->given);
    assert_contains(advice->reason, words);
    assert_true(scene_warns(scene, words));
}

static double p99_at(struct scene *scene, double cores)
{
    scene->options.cores.count = 0;
    ARRAY_PUSH(scene->options.cores, cores);
    return scene_forecast(scene)->candidates.items[0].latency.value[STATISTIC_P99];
}

// A sample for each 10 ms that the timeline's one thread ran.
static void keep_only_samples(struct timeline *timeline)
{
    int64_t owed = 0;
    for (size_t index = 1; index < timeline->events.count; index += 2) {
        const struct scheduler_event *end = &timeline->events.items[index];
        owed += end->time - end[-1].time;
        while (owed >= 10 * MILLISECOND) {
            owed -= 10 * MILLISECOND;
            ARRAY_PUSH(timeline->samples,
                       (struct sample){.time = end->time - owed, .period = 10 * MILLISECOND});
        }
    }
    timeline->events.count = 0;
}

static void a_skewed_clock_is_aligned_with_a_warning(void **state)
{
    struct scene *scene = *state;
    scene_cut(scene, 0, scene_single_server(scene, 1000, 20, 5));
    for (int pass = 0; pass < 2; pass++) {
        double aligned = p99_at(scene, 0.4);
        assert_false(scene_warns(scene, "line up"));
        scene_shift_spans(scene, 317 * MILLISECOND);
        assert_near(p99_at(scene, 0.4), aligned, 0.15 * aligned);
        assert_true(scene_warns(scene, "line up"));
        scene_shift_spans(scene, -317 * MILLISECOND);
        keep_only_samples(scene->profile->timelines.items);
    }
}

static void foreign_spans_are_refused_from_samples_too(void **state)
{
    struct scene *scene = *state;
    scene_cut(scene, 0, scene_single_server(scene, 2000, 20, 5));
    keep_only_samples(scene->profile->timelines.items);
    scene->profile->spans.resources.items[0].pid = 0;
    assert_true(scene_forecast(scene)->advice.given);
    scene_shift_spans(scene, 7 * SECOND);
    assert_contains(scene_refusal(scene), "another service");
}

static void a_stretch_without_spans_is_filled_in(void **state)
{
    struct scene *scene = *state;
    scene_cut(scene, 0, scene_single_server(scene, 2000, 20, 5));
    double whole = p99_at(scene, 0.35);
    scene->profile->spans.spans.count /= 2;
    assert_near(p99_at(scene, 0.35), whole, 0.2 * whole);
    assert_true(scene_warns(scene, "no spans"));
}

static void another_pod_with_the_same_pid_is_left_out(void **state)
{
    struct scene *scene = *state;
    double end = scene_single_server(scene, 200, 20, 5);
    struct span_resource twin = scene->profile->spans.resources.items[0];
    twin.host = scene_string(scene, "pod-b");
    ARRAY_PUSH(scene->profile->spans.resources, twin);
    for (int start = 0; start < end; start += 23) {
        scene_request(scene, "GET /work", start, start, start + 5, SCENE_PID);
    }
    scene_cut(scene, 0, end);
    assert_int_equal(scene_forecast(scene)->recorded.requests, 200);
}

static void a_handful_of_requests_gets_no_advice(void **state)
{
    struct scene *scene = *state;
    scene_cut(scene, 0, scene_single_server(scene, 5, 20, 5));
    assert_no_advice(scene, "too few");
}

static void many_lost_records_get_no_advice(void **state)
{
    struct scene *scene = *state;
    ARRAY_PUSH(scene->timeline.losses, (struct loss){scene_time(1000), 300});
    scene_cut(scene, 0, scene_single_server(scene, 500, 20, 5));
    assert_no_advice(scene, "lost");
}

static void threads_too_brief_to_sample_get_no_advice(void **state)
{
    struct scene *scene = *state;
    for (int index = 0; index < 200; index++) {
        scene_sample(scene, scene_thread(scene, SCENE_PID + index, "worker"), 50 * index + 10);
        scene_request(scene, "GET /a", -1, 50 * index, 50 * index + 18, SCENE_PID + index);
    }
    scene_cut(scene, 0, 10000);
    assert_no_advice(scene, "short-lived");
}

static void a_forgotten_or_wrong_quota_gets_no_advice(void **state)
{
    struct scene *scene = *state;
    uint32_t thread = scene_thread(scene, SCENE_PID, "worker");
    for (int second = 0; second < 30; second++) {
        double start = second * 1000 + 40 + 40 * random_unit(&scene->random);
        scene_run(scene, thread, start, start + 40, NO_ID);
        scene_run(scene, thread, second * 1000 + 137, second * 1000 + 167, NO_ID);
        scene_request(scene, "GET /a", start, start, second * 1000 + 167, SCENE_PID);
    }
    scene->timeline.cpus = 1;
    scene_cut(scene, 0, 30000);
    assert_no_advice(scene, "quota of about 0.4 cores");
    scene->options.recorded_quota = 0.07;
    assert_no_advice(scene, "would have stopped");
}

// Each request takes 4 ms of CPU time, and is preempted in the middle for `delay`.
static void serve_beside_a_neighbour(struct scene *scene, double delay)
{
    uint32_t thread = scene_thread(scene, SCENE_PID, "server");
    double start = 0;
    for (int request = 0; request < 200; request++) {
        start += 50 + scene_exponential(scene, 50);
        scene_event(scene, start, EVENT_SWITCH_IN, thread, NO_ID);
        scene_event(scene, start + 2, EVENT_PREEMPT, thread, NO_ID);
        scene_run(scene, thread, start + 2 + delay, start + 4 + delay, NO_ID);
        scene_request(scene, "GET /a", start, start, start + 4 + delay, SCENE_PID);
    }
    scene_cut(scene, 0, start + 100);
}

static void a_crowded_host_is_named_and_gets_no_advice(void **state)
{
    struct scene *scene = *state;
    serve_beside_a_neighbour(scene, 40);
    assert_no_advice(scene, "it waited 10.0 s for a CPU");
    assert_false(scene_warns(scene, "fits poorly"));
}

static void a_busy_host_is_named_as_the_cause_of_a_poor_fit(void **state)
{
    struct scene *scene = *state;
    serve_beside_a_neighbour(scene, 4);
    assert_true(scene_forecast(scene)->advice.given);
    assert_true(scene_warns(scene, "fits poorly"));
    assert_true(scene_warns(scene, "it waited 1.0 s for a CPU"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_skewed_clock_is_aligned_with_a_warning),
        SCENE_TEST(foreign_spans_are_refused_from_samples_too),
        SCENE_TEST(a_stretch_without_spans_is_filled_in),
        SCENE_TEST(another_pod_with_the_same_pid_is_left_out),
        SCENE_TEST(a_handful_of_requests_gets_no_advice),
        SCENE_TEST(many_lost_records_get_no_advice),
        SCENE_TEST(threads_too_brief_to_sample_get_no_advice),
        SCENE_TEST(a_forgotten_or_wrong_quota_gets_no_advice),
        SCENE_TEST(a_crowded_host_is_named_and_gets_no_advice),
        SCENE_TEST(a_busy_host_is_named_as_the_cause_of_a_poor_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
