// Goals, and the size that is advised for them.
#include "scene.h"

static void goals_are_read_from_the_right(void **state)
{
    struct scene *scene = *state;
    struct goal goal;
    assert_true(goal_parse("GET /orders/:id/<int:n>:p95 < 0.25s", &goal, &scene->error));
    assert_true(goal_covers(&goal, "GET /orders/:id/<int:n>"));
    assert_false(goal_covers(&goal, "GET /orders"));
    assert_int_equal(goal.statistic, STATISTIC_P95);
    assert_near(goal.bound, 250, 0);
    assert_true(goal_parse("mean<+7.5%", &goal, &scene->error));
    assert_true(goal.relative && goal_covers(&goal, "anything"));
    assert_near(goal.bound, 0.075, 1e-12);
    const char *wrong[] = {"",       "p99",      "p98<5ms", "p99<5",  "p99<10%",
                           "p99<+%", "p99<-1ms", "p99>5ms", "p99<0ms"};
    for (size_t index = 0; index < COUNT_OF(wrong); index++) {
        assert_false(goal_parse(wrong[index], &goal, &scene->error));
    }
}

// A quarter of a core on average.
static struct scene *record_server(void **state)
{
    struct scene *scene = *state;
    scene_cut(scene, 0, scene_single_server(scene, 1500, 20, 5));
    return scene;
}

static void the_smallest_safe_size_is_advised(void **state)
{
    struct scene *scene = record_server(state);
    scene_goal(scene, "GET /work:p99<150ms");
    scene->options.price = 0.04;
    scene->options.autoscaler_target = 0.1;
    const struct forecast *forecast = scene_forecast(scene);
    const struct advice *advice = &forecast->advice;
    assert_true(advice->given);
    ARRAY_EACH (candidate, forecast->candidates) {
        bool safe = candidate->endpoints[0].latency.high[STATISTIC_P99] <= 150;
        assert_int_equal(safe, candidate->cores >= advice->limit_cores);
    }
    assert_true(advice->binding.cores >= advice->limit_cores - 0.051 &&
                advice->binding.cautious > 150);
    assert_true(advice->request_cores >= 0.25 && advice->request_cores <= advice->limit_cores);
    assert_int_equal(advice->provisioning, PROVISIONING_OVER);
    assert_near(advice->saved_per_month, (4 - advice->limit_cores) * 0.04 * 730, 1e-9);
    assert_near(advice->autoscaler_target * advice->request_cores, 0.1 * 4, 1e-9);
    assert_true(forecast->usage_rule.candidate.cores < advice->limit_cores);
    assert_false(forecast->usage_rule.candidate.meets_goals);
}

static void a_looser_goal_never_needs_more(void **state)
{
    struct scene *scene = record_server(state);
    const char *goals[] = {"p99<+10%", "p99<+100%", "p99<+400%"};
    double limit = 1; // one thread can use no more
    for (size_t index = 0; index < COUNT_OF(goals); index++) {
        scene->options.goals.count = 0;
        scene_goal(scene, goals[index]);
        assert_true(scene_forecast(scene)->advice.given);
        assert_true(scene->forecast->advice.limit_cores <= limit);
        limit = scene->forecast->advice.limit_cores - 0.01;
    }
}

static void a_goal_out_of_reach_gets_a_reason(void **state)
{
    struct scene *scene = record_server(state);
    scene_goal(scene, "p99<1ms");
    const struct advice *advice = &scene_forecast(scene)->advice;
    assert_false(advice->given);
    assert_contains(advice->reason, "GET /work");
    assert_int_equal(advice->provisioning, PROVISIONING_UNKNOWN);
    scene_goal(scene, "GET /typo:p99<1s");
    assert_contains(scene_refusal(scene), "GET /typo");
}

static void overload_is_never_advised(void **state)
{
    struct scene *scene = record_server(state);
    scene_goal(scene, "p99<1000s");
    ARRAY_PUSH(scene->options.cores, 0.2);
    ARRAY_PUSH(scene->options.cores, 4);
    const struct forecast *forecast = scene_forecast(scene);
    assert_true(forecast->candidates.items[0].overloaded);
    assert_near(forecast->advice.limit_cores, 4, 0);
    // One thread can't use five times a quarter of a core, however many there are.
    scene->options.traffic = 5;
    assert_true(scene_forecast(scene)->candidates.items[1].overloaded);
    scene->options.replicas = 2;
    assert_false(scene_forecast(scene)->candidates.items[1].overloaded);
    scene->options.callers = 4;
    forecast = scene_forecast(scene);
    assert_false(forecast->candidates.items[0].overloaded);
    assert_true(forecast->candidates.items[0].slows_callers);
    assert_near(forecast->advice.limit_cores, 4, 0);
}

static void the_recorded_size_gives_the_recorded_latency(void **state)
{
    struct scene *scene = record_server(state);
    ARRAY_PUSH(scene->options.cores, 4);
    const struct forecast *forecast = scene_forecast(scene);
    for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        assert_near(forecast->candidates.items[0].latency.value[statistic],
                    forecast->recorded.latency.value[statistic], 0.01);
    }
}

static void any_number_of_workers_gives_the_same_answer(void **state)
{
    struct scene *scene = record_server(state);
    ARRAY_PUSH(scene->options.cores, 0.6);
    scene->options.traffic = 1.5;
    scene->options.workers = 1;
    struct latency alone = scene_forecast(scene)->candidates.items[0].latency;
    scene->options.workers = 5;
    const struct latency *together = &scene_forecast(scene)->candidates.items[0].latency;
    assert_memory_equal(alone.value, together->value, sizeof alone.value);
    assert_memory_equal(alone.high, together->high, sizeof alone.high);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(goals_are_read_from_the_right),
        SCENE_TEST(the_smallest_safe_size_is_advised),
        SCENE_TEST(a_looser_goal_never_needs_more),
        SCENE_TEST(a_goal_out_of_reach_gets_a_reason),
        SCENE_TEST(overload_is_never_advised),
        SCENE_TEST(the_recorded_size_gives_the_recorded_latency),
        SCENE_TEST(any_number_of_workers_gives_the_same_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
