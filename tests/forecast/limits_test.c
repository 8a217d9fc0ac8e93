// Neither a small recording nor an option gets work out of proportion to the data.
#include "scene.h"

// Fifty requests of 20 us on one thread, which ends at 5 s.
static uint32_t add_light_requests(struct scene *scene)
{
    uint32_t thread = scene_thread(scene, SCENE_PID, "worker");
    for (int index = 0; index < 50; index++) {
        scene_run(scene, thread, index * 97, index * 97 + 0.02, NO_ID);
        scene_request(scene, "GET /a", -1, index * 97, index * 97 + 0.02, SCENE_PID);
    }
    return thread;
}

static void a_long_run_without_spans_is_not_filled_with_millions(void **state)
{
    struct scene *scene = *state;
    scene_run(scene, add_light_requests(scene), 6000, 106000, NO_ID);
    scene_cut(scene, 0, 106000);
    assert_contains(scene_refusal(scene), "requests, and the limit for this much data");
    assert_contains(scene->error.remedy, "spans");
}

// One request of each run has a span, which makes over 50 requests for each record.
static void sampled_traces_may_have_five_times_their_traffic(void **state)
{
    struct scene *scene = *state;
    uint32_t thread = scene_thread(scene, SCENE_PID, "worker");
    for (int index = 0; index < 40; index++) {
        scene_run(scene, thread, index * 397, index * 397 + 50, NO_ID);
        scene_request(scene, "GET /a", -1, index * 397, index * 397 + 0.2, SCENE_PID);
    }
    scene_cut(scene, 0, 16000);
    ARRAY_PUSH(scene->options.cores, 1);
    scene->options.traffic = 6;
    assert_contains(scene_refusal(scene), "requests, and the limit for this much data");
    assert_contains(scene->error.remedy, "--traffic");
    scene->options.traffic = 5;
    assert_false(scene_forecast(scene)->candidates.items[0].overloaded);
}

static void two_events_do_not_buy_hours_of_replay(void **state)
{
    struct scene *scene = *state;
    scene_run(scene, scene_thread(scene, SCENE_PID, "worker"), 0, 7200000, NO_ID);
    scene_cut(scene, 0, 7200000);
    assert_contains(scene_refusal(scene), "7200 s of CPU time");
}

static void traffic_multiplies_cpu_time_too(void **state)
{
    struct scene *scene = *state;
    scene_run(scene, scene_thread(scene, SCENE_PID, "worker"), 0, 10000, NO_ID);
    scene_cut(scene, 0, 10000);
    scene->options.traffic = FORECAST_MOST_TRAFFIC;
    assert_contains(scene_refusal(scene), "1000 s of CPU time");
    assert_contains(scene->error.remedy, "--traffic");
}

static void the_most_traffic_fits_unless_replicas_multiply_it(void **state)
{
    struct scene *scene = *state;
    for (int replica = 0; replica < 4; replica++) {
        add_light_requests(scene);
        scene_cut(scene, 0, 5000);
    }
    ARRAY_PUSH(scene->options.cores, 1);
    scene->options.traffic = FORECAST_MOST_TRAFFIC;
    scene->options.replicas = 1;
    assert_contains(scene_refusal(scene), "80000 requests");
    assert_contains(scene->error.remedy, "--replicas");
    scene->options.replicas = 4;
    assert_false(scene_forecast(scene)->candidates.items[0].overloaded);
}

static void windows_follow_the_data_too(void **state)
{
    struct scene *scene = *state;
    add_light_requests(scene);
    scene_cut(scene, 0, 900000);
    scene->options.window = 10 * MILLISECOND;
    assert_contains(scene_refusal(scene), "90000 windows, and the limit is 15000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_long_run_without_spans_is_not_filled_with_millions),
        SCENE_TEST(sampled_traces_may_have_five_times_their_traffic),
        SCENE_TEST(two_events_do_not_buy_hours_of_replay),
        SCENE_TEST(traffic_multiplies_cpu_time_too),
        SCENE_TEST(the_most_traffic_fits_unless_replicas_multiply_it),
        SCENE_TEST(windows_follow_the_data_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
