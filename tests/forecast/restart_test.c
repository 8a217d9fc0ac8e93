#include <string.h>

#include "forecast/advice/confidence.h"
#include "forecast/restart.h"
#include "scene.h"

static double write_requests(struct scene *scene)
{
    return scene_single_server(scene, 300, 20, 2);
}

// Ten seconds of 4 ms requests. Each second, one is stopped while four threads collect:
// the first for 10 ms, and the others for `others_work`.
static void write_collected(struct scene *scene, const char *name, int others_work)
{
    uint32_t worker = scene_thread(scene, SCENE_PID, "worker");
    uint32_t collectors[4];
    for (int index = 0; index < 4; index++) {
        collectors[index] = scene_thread(scene, SCENE_PID + 1 + index, name);
    }
    for (int start = 0; start < 10000; start += 50) {
        int pause = start % 1000 == 500 ? 10 : 0;
        scene_run(scene, worker, start, start + 2, NO_ID);
        for (int index = 0; pause > 0 && index < 4; index++) {
            scene_run(scene, collectors[index], start + 2,
                      start + 2 + (index == 0 ? pause : others_work), NO_ID);
        }
        scene_run(scene, worker, start + 2 + pause, start + 4 + pause, NO_ID);
        scene_request(scene, "GET /a", start, start, start + 4 + pause, SCENE_PID);
    }
}

static void name_thread(struct scene *scene, const char *name)
{
    scene_run(scene, scene_thread(scene, SCENE_PID + 50, name), 1, 1.01, NO_ID);
}

static const struct candidate *forecast_at(struct scene *scene, double cores)
{
    scene->options.cores.count = 0;
    ARRAY_PUSH(scene->options.cores, cores);
    return scene_forecast(scene)->candidates.items;
}

static const char *setting_at(struct scene *scene, double cores, const char *name)
{
    const struct candidate *size = forecast_at(scene, cores);
    ARRAY_EACH (setting, size->runtime.settings) {
        if (strcmp(setting->name, name) == 0) {
            return setting->value;
        }
    }
    return "";
}

static void server_gc_has_a_cliff_at_one_core(void **state)
{
    struct scene *scene = *state;
    write_collected(scene, ".NET Server GC", 10);
    scene_cut(scene, 0, 10000);
    const struct runtime_choice *above = &forecast_at(scene, 2.1)->runtime;
    assert_int_equal(above->collector, COLLECTOR_SERVER);
    assert_int_equal(above->gc_threads, 3);
    assert_false(above->is_cliff || scene_warns(scene, "cliff"));
    assert_string_equal(setting_at(scene, 2.1, "DOTNET_GCNoAffinitize"), "1");

    const struct runtime_choice *below = &forecast_at(scene, 1)->runtime;
    assert_int_equal(below->collector, COLLECTOR_WORKSTATION);
    assert_true(below->is_cliff && scene_warns(scene, "DOTNET_PROCESSOR_COUNT=2 avoids it"));
    assert_string_equal(setting_at(scene, 1, "DOTNET_PROCESSOR_COUNT"), "2");
}

static void g1_has_a_cliff_at_one_core(void **state)
{
    struct scene *scene = *state;
    name_thread(scene, "G1 Service");
    scene_cut(scene, 0, write_requests(scene));
    assert_false(forecast_at(scene, 1.05)->runtime.is_cliff);
    assert_int_equal(forecast_at(scene, 1)->runtime.collector, COLLECTOR_SERIAL);
    assert_string_equal(setting_at(scene, 1, "JAVA_TOOL_OPTIONS"),
                        "-XX:ActiveProcessorCount=1 -XX:+UseG1GC");
}

// The fleet shows a service's confidence, and none of its sizes but the advised one.
static void a_cliff_at_the_advised_size_is_a_reason_for_doubt(void **state)
{
    struct scene *scene = *state;
    name_thread(scene, "G1 Service");
    scene_cut(scene, 0, write_requests(scene));
    struct forecast forecast = *scene_forecast(scene);
    assert_true(forecast.advice.given && forecast.advice.limit_cores <= 1);
    forecast.options.range = &(struct range_facts){0};
    struct confidence confidence = confidence_judge(&forecast);
    int count = 0;
    ARRAY_EACH (reason, confidence.reasons) {
        count += strstr(*reason, "G1 to Serial GC") != NULL && strstr(*reason, "+UseG1GC") != NULL;
    }
    assert_int_equal(count, 1);
    notes_free(&confidence.reasons);
}

static void a_collector_that_was_asked_for_has_no_cliff(void **state)
{
    struct scene *scene = *state;
    write_collected(scene, "GC Thread#0", 10);
    scene_cut(scene, 0, 10000);
    assert_int_equal(forecast_at(scene, 0.5)->runtime.collector, COLLECTOR_PARALLEL);
    assert_false(scene_warns(scene, "cliff"));
    assert_string_equal(setting_at(scene, 0.5, "JAVA_TOOL_OPTIONS"), "-XX:ActiveProcessorCount=1");
}

static void growing_past_one_core_is_a_cliff_too(void **state)
{
    struct scene *scene = *state;
    name_thread(scene, "VM Thread");
    scene_cut(scene, 0, write_requests(scene));
    assert_false(forecast_at(scene, 2)->runtime.is_cliff); // Serial on 4 CPUs is no default
    scene->options.recorded_quota = 1;
    assert_int_equal(forecast_at(scene, 2)->runtime.collector, COLLECTOR_G1);
    assert_true(scene_warns(scene, "-XX:+UseSerialGC avoids it"));
}

static void an_unseen_collector_gets_no_setting_that_would_change_it(void **state)
{
    struct scene *scene = *state;
    name_thread(scene, ".NET Finalizer");
    scene_cut(scene, 0, write_requests(scene));
    assert_string_equal(setting_at(scene, 1, "DOTNET_gcServer"), "");
    assert_string_equal(setting_at(scene, 1, "DOTNET_PROCESSOR_COUNT"), "2");
    assert_true(scene->forecast->recorded.runtime.is_assumed);
    assert_true(scene_warns(scene, "if it has the usual settings"));
}

static void an_unknown_runtime_gets_no_settings(void **state)
{
    struct scene *scene = *state;
    scene_cut(scene, 0, write_requests(scene));
    scene->options.restart = true;
    assert_int_equal(forecast_at(scene, 1)->runtime.settings.count, 0);
    assert_false(scene_warns(scene, "cliff"));
}

// A quota this loose never throttles, so only the number of threads sets a pause's length.
static void a_pause_is_shared_by_the_new_threads(void **state)
{
    struct scene *scene = *state;
    write_collected(scene, ".NET Server GC", 10);
    scene_cut(scene, 0, 10000);
    assert_near(forecast_at(scene, 2)->latency.value[STATISTIC_P99], 4 + 10, 1);
    scene->options.restart = true;
    assert_near(forecast_at(scene, 8)->latency.value[STATISTIC_P99], 4 + 5, 1);
    assert_near(forecast_at(scene, 2)->latency.value[STATISTIC_P99], 4 + 20, 1);
    assert_near(forecast_at(scene, 1)->latency.value[STATISTIC_P99], 4 + 40, 3);
}

static void what_one_thread_did_alone_is_not_shared(void **state)
{
    struct scene *scene = *state;
    write_collected(scene, ".NET Server GC", 4);
    scene_cut(scene, 0, 10000);
    scene->options.restart = true;
    assert_near(forecast_at(scene, 4)->latency.value[STATISTIC_P99], 4 + 10, 0.5);
    assert_near(forecast_at(scene, 8)->latency.value[STATISTIC_P99], 4 + 6 + 2, 0.5);
    assert_near(forecast_at(scene, 2)->latency.value[STATISTIC_P99], 4 + 6 + 8, 0.5);
}

static void go_runs_as_many_handlers_as_it_has_processors(void **state)
{
    struct scene *scene = *state;
    scene_cut(scene, 0, write_requests(scene));
    scene_model(scene);
    struct instance *instance = scene->instances.items;
    instance->study.sighting.kind = RUNTIME_GO;
    instance->study.sighting.collector = COLLECTOR_GO;
    const struct {
        enum limit_kind kind;
        double cores;
        int handlers;
    } sizes[] = {{LIMIT_QUOTA, 0.5, 2}, {LIMIT_QUOTA, 2.5, 3}, {LIMIT_CPUSET, 1, 1}};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        struct forecast_options options = {.limit_kind = sizes[index].kind};
        struct limit limit = instance_limit_at(instance, &options, sizes[index].cores);
        struct runtime_choice choice = restart_choice(instance, &options, &limit);
        assert_false(choice.is_cliff);
        assert_int_equal(restart_lanes(instance, &options, &choice, 1).places[SIZING_HANDLERS],
                         sizes[index].handlers);
    }
}

// Tasks that begin on one thread, wait, and end on the other. None ever has to queue.
static struct instance *model_tasks(struct scene *scene, const char *name)
{
    uint32_t threads[] = {scene_thread(scene, SCENE_PID, name),
                          scene_thread(scene, SCENE_PID + 1, name)};
    for (int index = 0; index < 400; index++) {
        double start = 25 * index + (index % 2 == 0 ? 20 : 0);
        scene_run(scene, threads[index / 2 % 2], start, start + 2, NO_ID);
        scene_run(scene, threads[1 - index / 2 % 2], start + 10, start + 12, NO_ID);
        scene_request(scene, "GET /a", start, start, start + 12, 0);
    }
    scene_cut(scene, 0, 10050);
    assert_false(scene_model(scene)->study->dedicated);
    return scene->instances.items;
}

static void dotnets_pool_runs_tasks_in_order_and_has_no_turns(void **state)
{
    const struct discipline *found = &model_tasks(*state, ".NET TP Worker")->model.discipline;
    assert_int_equal(found->order, ORDER_ARRIVAL);
    assert_int_equal(found->turn, 0);
}

static void a_runtime_beside_the_handlers_does_not_give_them_its_order(void **state)
{
    struct scene *scene = *state;
    name_thread(scene, ".NET Finalizer");
    const struct instance *instance = model_tasks(scene, "worker");
    assert_int_equal(instance->study.sighting.kind, RUNTIME_DOTNET);
    assert_true(instance->model.discipline.turn > 0);
}

static void dotnets_spare_workers_are_no_more_than_todays_replay_has(void **state)
{
    struct scene *scene = *state;
    struct instance *instance = model_tasks(scene, ".NET TP Worker");
    const struct {
        int today; // 0 for no limit
        int restarted;
    } pools[] = {{1, 1}, {2, 2}, {6, 3}, {0, 3}};
    struct runtime_choice choice = {.processors = 1};
    for (size_t index = 0; index < COUNT_OF(pools); index++) {
        instance->model.discipline.places = pools[index].today;
        struct lane_sizes sizes =
            restart_lanes(instance, &scene->options, &choice, MOST_SPARE_WORKERS);
        assert_int_equal(sizes.places[SIZING_HANDLERS], pools[index].restarted);
    }
}

static double interval_width(const struct candidate *size)
{
    return size->latency.high[STATISTIC_P99] / size->latency.low[STATISTIC_P99];
}

static void a_cliff_widens_the_interval(void **state)
{
    struct scene *scene = *state;
    write_collected(scene, ".NET Server GC", 10);
    scene_cut(scene, 0, 10000);
    scene->options.limit_kind = LIMIT_CPUSET;
    double in_place = interval_width(forecast_at(scene, 1));
    scene->options.restart = true;
    assert_true(interval_width(forecast_at(scene, 1)) > 2 * in_place);
    assert_true(interval_width(forecast_at(scene, 2)) < 1.2 * in_place);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(server_gc_has_a_cliff_at_one_core),
        SCENE_TEST(g1_has_a_cliff_at_one_core),
        SCENE_TEST(a_cliff_at_the_advised_size_is_a_reason_for_doubt),
        SCENE_TEST(a_collector_that_was_asked_for_has_no_cliff),
        SCENE_TEST(growing_past_one_core_is_a_cliff_too),
        SCENE_TEST(an_unseen_collector_gets_no_setting_that_would_change_it),
        SCENE_TEST(an_unknown_runtime_gets_no_settings),
        SCENE_TEST(a_pause_is_shared_by_the_new_threads),
        SCENE_TEST(what_one_thread_did_alone_is_not_shared),
        SCENE_TEST(go_runs_as_many_handlers_as_it_has_processors),
        SCENE_TEST(dotnets_pool_runs_tasks_in_order_and_has_no_turns),
        SCENE_TEST(a_runtime_beside_the_handlers_does_not_give_them_its_order),
        SCENE_TEST(dotnets_spare_workers_are_no_more_than_todays_replay_has),
        SCENE_TEST(a_cliff_widens_the_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
