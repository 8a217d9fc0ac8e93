// Recordings of services whose workings are known, and what the study makes of them.
#include "scene.h"

// A dispatcher hands each request to the worker that has been idle longest.
static void add_pool(struct scene *scene, int workers, int keep_one_in, int64_t first_id)
{
    uint32_t dispatcher = scene_thread(scene, SCENE_PID, "dispatcher");
    double free_at[8] = {0};
    for (int worker = 0; worker < workers; worker++) {
        scene_thread(scene, SCENE_PID + 1 + worker, "worker");
    }
    double arrival = 0;
    for (int index = 0; index < 1500; index++) {
        arrival += 0.2 + scene_exponential(scene, 15);
        int worker = 0;
        for (int other = 1; other < workers; other++) {
            worker = free_at[other] < free_at[worker] ? other : worker;
        }
        uint32_t thread = dispatcher + 1 + (uint32_t)worker;
        double start = MAXIMUM(arrival + 0.1, free_at[worker]);
        double work = 2 + 4 * random_unit(&scene->random);
        free_at[worker] = start + work + 21;
        scene_run(scene, dispatcher, arrival, arrival + 0.1, NO_ID);
        scene_run(scene, thread, start, start + work, start == arrival + 0.1 ? dispatcher : NO_ID);
        scene_run(scene, thread, start + work + 20, free_at[worker], NO_ID);
        if (index % keep_one_in == 0) {
            scene_request(scene, "GET /orders", arrival, start + 0.05, free_at[worker] - 0.05,
                          first_id == 0 ? 0 : first_id + worker);
        }
    }
    scene_cut(scene, 0, arrival + 200);
}

static void a_pool_is_found_from_the_runtimes_own_thread_ids(void **state)
{
    add_pool(*state, 3, 1, 20);
    const struct study *study = scene_model(*state)->study;
    assert_true(study->dedicated);
    assert_int_equal(study->pool, 3);
    assert_int_equal(study->roles[0], ROLE_FRONT);
    assert_false(study->locks);
    assert_true(scene_forecast(*state)->fit.error < 0.01);
}

// It takes the last idle worker first, so one does nearly all, and two are never used.
static void a_pools_idle_workers_count_by_their_name(void **state)
{
    struct scene *scene = *state;
    for (int worker = 0; worker < 4; worker++) {
        scene_thread(scene, SCENE_PID + worker, "worker");
    }
    for (int index = 0; index < 100; index++) {
        uint32_t thread = index % 50 == 49;
        scene_run(scene, thread, index * 97, index * 97 + 10, NO_ID);
        scene_request(scene, "GET /a", -1, index * 97, index * 97 + 10, SCENE_PID + thread);
    }
    scene_cut(scene, 0, 10000);
    assert_int_equal(scene_model(scene)->study->pool, 4);
}

static void the_recorders_part_of_a_front_threads_time_is_left_out(void **state)
{
    struct scene *scene = *state;
    struct dictionary *dictionary = &scene->profile->dictionary;
    add_pool(scene, 3, 1, 20);
    double whole = (double)scene_model(scene)->study->front_cpu;
    assert_near(whole, 100 * MICROSECOND, MICROSECOND);

    uint32_t frame = dictionary_add_frame(
        dictionary, &(struct frame){.function = scene_string(scene, "perf_event_init_task")});
    struct timeline *timeline = scene->profile->timelines.items;
    ARRAY_EACH (event, timeline->events) {
        if (event->thread == 0 && event->kind == EVENT_BLOCK && timeline->samples.count < 8) {
            ARRAY_PUSH(timeline->samples,
                       (struct sample){.time = event->time - 1,
                                       .period = 10 * MILLISECOND,
                                       .stack = dictionary_add_stack(dictionary, &frame, 1)});
        }
    }
    // Eight samples of eight, and two that are taken to be elsewhere.
    assert_near((double)scene_model(scene)->study->front_cpu, whole / 5, MICROSECOND);
}

static void unsampled_requests_are_filled_in(void **state)
{
    struct scene *scene = *state;
    add_pool(scene, 6, 5, 0);
    const struct study *study = scene_model(scene)->study;
    assert_int_equal(study->pool, 6);
    assert_near(study->sampled_share, 0.2, 0.02);
    entry_list entries = entries_draw(study, &scene->random);
    double cpu = 0;
    ARRAY_EACH (entry, entries) {
        cpu += (double)study->visits.items[entry->visit].cpu / MILLISECOND;
    }
    assert_near((double)entries.count, 1500, 150);
    assert_near(cpu, 1500 * 5, 150);
    ARRAY_FREE(entries);
}

static void the_wait_before_a_server_span_is_estimated(void **state)
{
    struct scene *scene = *state;
    scene_cut(scene, 0, scene_single_server(scene, 5000, 10, 6));
    ARRAY_PUSH(scene->options.cores, 4);
    double truth = scene_forecast(scene)->recorded.latency.value[STATISTIC_MEAN];
    ARRAY_EACH (span, scene->profile->spans.spans) {
        span->parent_id = 0;
    }
    const struct forecast *forecast = scene_forecast(scene);
    assert_int_equal(forecast->evidence.latency, LATENCY_SERVER);
    assert_near(forecast->recorded.latency.value[STATISTIC_MEAN], 6, 0.3);
    assert_near(forecast->candidates.items[0].latency.value[STATISTIC_MEAN], truth, 0.25 * truth);
}

// One thread serves them in order, each for 1 to 3 ms.
static void serve_in_order(struct scene *scene, double arrival, double *free_at)
{
    double start = MAXIMUM(arrival, *free_at);
    *free_at = start + 1 + 2 * random_unit(&scene->random);
    scene_run(scene, 0, start, *free_at, NO_ID);
    scene_request(scene, "GET /work", arrival, start, *free_at, SCENE_PID);
}

// Forecasts again without the callers' spans, and returns its p99 over the one that they measured.
static double estimate_over_truth(struct scene *scene)
{
    ARRAY_PUSH(scene->options.cores, 4);
    double truth = scene_forecast(scene)->recorded.latency.value[STATISTIC_P99];
    ARRAY_EACH (span, scene->profile->spans.spans) {
        span->parent_id = 0;
    }
    return scene_forecast(scene)->candidates.items[0].latency.value[STATISTIC_P99] / truth;
}

static void requests_that_come_together_wait_for_each_other(void **state)
{
    struct scene *scene = *state;
    scene_thread(scene, SCENE_PID, "server");
    double arrival = 0;
    double free_at = 0;
    for (int clump = 0; clump < 300; clump++) {
        arrival += scene_exponential(scene, 100);
        for (size_t left = 4 + random_below(&scene->random, 12); left > 0; left--) {
            serve_in_order(scene, arrival, &free_at);
        }
    }
    scene_cut(scene, 0, free_at);
    assert_near(estimate_over_truth(scene), 1, 0.25);
    assert_true(scene_warns(scene, "clumps"));
}

static void a_clump_queues_for_a_pool(void **state)
{
    struct scene *scene = *state;
    for (int worker = 0; worker < 3; worker++) {
        scene_thread(scene, SCENE_PID + worker, "worker");
    }
    for (int arrival = 0; arrival < 20000; arrival += 200) {
        for (int worker = 0; worker < 3; worker++) {
            double start = arrival + 0.1 * worker;
            for (int turn = 0; turn < 5; turn++) {
                double end = start + 15 + random_unit(&scene->random);
                scene_run(scene, (uint32_t)worker, start, start + 2, NO_ID);
                scene_run(scene, (uint32_t)worker, end - 1, end, NO_ID);
                scene_request(scene, "GET /a", arrival, start, end, SCENE_PID + worker);
                start = end + 0.01;
            }
        }
    }
    scene_cut(scene, 0, 20000);
    assert_near(estimate_over_truth(scene), 1, 0.1);
}

// For a fifth of each second, requests come faster than they are served.
static void bursts_are_not_taken_for_clumps(void **state)
{
    struct scene *scene = *state;
    scene_thread(scene, SCENE_PID, "server");
    double free_at = 0;
    double arrival = 0;
    while (arrival < 20000) {
        arrival += scene_exponential(scene, (int)arrival % 1000 < 200 ? 1.8 : 20);
        serve_in_order(scene, arrival, &free_at);
    }
    scene_cut(scene, 0, free_at);
    assert_true(estimate_over_truth(scene) < 1.25);
    assert_false(scene_warns(scene, "clumps"));
    assert_false(scene_warns(scene, "found the service busy"));
}

// Bursts of so many, a little faster than they are served, with nothing between them.
static void add_paced_bursts(struct scene *scene, int size)
{
    scene_thread(scene, SCENE_PID, "server");
    double free_at = 0;
    for (int start = 0; start < 3000 * 7; start += size * 7) {
        for (int index = 0; index < size; index++) {
            serve_in_order(scene, start + 1.5 * index, &free_at);
        }
    }
    scene_cut(scene, 0, free_at);
}

static void require_truth_in_interval(struct scene *scene)
{
    double ratio = estimate_over_truth(scene);
    const struct latency *latency = &scene->forecast->candidates.items[0].latency;
    double truth = latency->value[STATISTIC_P99] / ratio;
    assert_true(latency->low[STATISTIC_P99] < truth && truth < latency->high[STATISTIC_P99]);
    assert_true(scene_warns(scene, "interval and the goals"));
}

static void a_short_burst_may_pass_for_a_clump_but_the_interval_holds(void **state)
{
    add_paced_bursts(*state, 40);
    require_truth_in_interval(*state);
}

static void a_long_burst_is_not_taken_to_come_at_once(void **state)
{
    struct scene *scene = *state;
    add_paced_bursts(scene, 300);
    require_truth_in_interval(scene);
    assert_true(scene->forecast->candidates.items[0].latency.value[STATISTIC_P99] < 300);
}

static void a_service_that_never_rests_hides_its_queue(void **state)
{
    struct scene *scene = *state;
    scene_thread(scene, SCENE_PID, "server");
    double free_at = 0;
    for (int index = 0; index < 2000; index++) {
        serve_in_order(scene, -1, &free_at);
    }
    scene_cut(scene, 0, free_at);
    ARRAY_PUSH(scene->options.cores, 4);
    scene_forecast(scene);
    assert_true(scene_warns(scene, "found the service busy"));
}

// Each request works for 4 ms, and then for 4 ms more under the lock.
static void a_mutex_is_found_and_placed(void **state)
{
    struct scene *scene = *state;
    for (int worker = 0; worker < 16; worker++) {
        scene_thread(scene, SCENE_PID + worker, "worker");
    }
    double arrival = 0;
    double unlocked = 0;
    for (uint32_t index = 0; index < 1000; index++) {
        uint32_t thread = index % 16;
        arrival += 1.5 + scene_exponential(scene, 7);
        bool waits = unlocked > arrival + 4;
        scene_run(scene, thread, arrival, arrival + (waits ? 4 : 8), NO_ID);
        if (waits) {
            scene_run(scene, thread, unlocked, unlocked + 4, (index - 1) % 16);
        }
        unlocked = MAXIMUM(unlocked, arrival + 4) + 4;
        scene_request(scene, "GET /a", arrival, arrival, unlocked, SCENE_PID + thread);
    }
    scene_cut(scene, 0, unlocked);
    const struct model *model = scene_model(scene);
    assert_int_equal(model->discipline.locking, LOCKING_WORK);
    assert_int_equal(model->study->endpoints[0].lock_part_count, 1);
    assert_near((double)model->study->endpoints[0].lock_parts[0].start, 500, 10);
    assert_near((double)model->study->endpoints[0].lock_parts[0].end, 1000, 10);
}

static void fan_out_takes_longer_on_one_core(void **state)
{
    struct scene *scene = *state;
    uint32_t handler = scene_thread(scene, SCENE_PID, "shop");
    for (int helper = 1; helper <= 3; helper++) {
        scene_thread(scene, SCENE_PID + helper, "shop");
    }
    for (int start = 0; start < 10000; start += 100) {
        scene_run(scene, handler, start, start + 1, NO_ID);
        for (uint32_t helper = 1; helper <= 3; helper++) {
            scene_run(scene, helper, start + 1, start + 11, handler);
        }
        scene_run(scene, handler, start + 11, start + 12, 1 + (uint32_t)start / 100 % 3);
        scene_request(scene, "GET /a", start, start, start + 12, SCENE_PID);
    }
    scene_cut(scene, 0, 10000);
    scene->options.limit_kind = LIMIT_CPUSET;
    ARRAY_PUSH(scene->options.cores, 1);
    const struct forecast *forecast = scene_forecast(scene);
    assert_near(forecast->recorded.endpoints.items[0].cpu_ms, 32, 0.1);
    assert_near(forecast->candidates.items[0].latency.value[STATISTIC_MEAN], 32, 0.5);
}

// Every tenth request is stopped for a collection of 10 ms on three threads.
static void a_pause_grows_on_one_core(void **state)
{
    struct scene *scene = *state;
    uint32_t handler = scene_thread(scene, SCENE_PID, "handler");
    for (int collector = 1; collector <= 3; collector++) {
        scene_thread(scene, SCENE_PID + collector, "collector");
    }
    for (int start = 0; start < 10000; start += 50) {
        bool collects = start % 500 == 0;
        scene_run(scene, handler, start, start + (collects ? 2 : 4), NO_ID);
        for (uint32_t collector = 1; collects && collector <= 3; collector++) {
            scene_run(scene, collector, start + 2, start + 12, NO_ID);
        }
        if (collects) {
            scene_run(scene, handler, start + 12, start + 14, 1);
        }
        scene_request(scene, "GET /a", start, start, start + (collects ? 14 : 4), SCENE_PID);
    }
    scene_cut(scene, 0, 10000);
    assert_int_equal(scene_model(scene)->study->pauses.count, 20);
    scene->options.limit_kind = LIMIT_CPUSET;
    ARRAY_PUSH(scene->options.cores, 1);
    const struct latency *latency = &scene_forecast(scene)->candidates.items[0].latency;
    assert_near(latency->value[STATISTIC_P50], 4, 0.1);
    assert_near(latency->value[STATISTIC_P99], 34, 0.5);
}

// Requests of 30 ms under a quota of 20 ms, whose periods begin 37 ms into each 100.
static void a_recorded_quotas_throttles_are_taken_out(void **state)
{
    struct scene *scene = *state;
    uint32_t thread = scene_thread(scene, SCENE_PID, "worker");
    for (int second = 0; second < 30; second++) {
        double start = second * 1000 + 40 + 60 * random_unit(&scene->random);
        scene_run(scene, thread, start, start + 20, NO_ID);
        scene_run(scene, thread, second * 1000 + 137, second * 1000 + 147, NO_ID);
        scene_request(scene, "GET /a", start, start, second * 1000 + 147, SCENE_PID);
    }
    scene_request(scene, "GET /a", 30500, 30500, 30505, SCENE_PID);
    scene_run(scene, thread, 30500, 30505, NO_ID);
    scene_cut(scene, 0, 31000);
    scene->options.recorded_quota = 0.2;
    ARRAY_PUSH(scene->options.cores, 1);
    const struct forecast *forecast = scene_forecast(scene);
    assert_near(forecast->recorded.cores, 0.2, 0);
    assert_true(forecast->recorded.latency.value[STATISTIC_P50] > 60);
    assert_near(forecast->candidates.items[0].latency.value[STATISTIC_P50], 30, 2);
    scene->options.recorded_quota = 0.01;
    scene_refusal(scene);
}

static void a_compilers_warm_up_counts_only_after_a_restart(void **state)
{
    struct scene *scene = *state;
    scene_run(scene, scene_thread(scene, SCENE_PID + 1, "C2 CompilerThre"), 0, 2000, NO_ID);
    scene_cut(scene, 0, scene_single_server(scene, 1000, 20, 2));
    ARRAY_PUSH(scene->options.cores, 0.5);
    double in_place = scene_forecast(scene)->candidates.items[0].latency.value[STATISTIC_P95];
    assert_true(scene_warns(scene, "warm-up"));
    scene->options.restart = true;
    assert_true(scene_forecast(scene)->candidates.items[0].latency.value[STATISTIC_P95] >
                3 * in_place);
}

// Requests go to one of two loops at random, work there, and wait 20 ms without holding it.
static void event_loops_keep_their_own_queues(void **state)
{
    struct scene *scene = *state;
    double end = 0;
    for (int loop = 0; loop < 2; loop++) {
        uint32_t thread = scene_thread(scene, SCENE_PID + loop, "loop");
        double arrival = 0;
        double free_at = 0;
        for (int index = 0; index < 1000; index++) {
            arrival += scene_exponential(scene, 10);
            double start = MAXIMUM(arrival, free_at);
            free_at = start + 5;
            scene_request(scene, "GET /a", arrival, start, free_at + 20, SCENE_PID + loop);
            scene_run(scene, thread, start, free_at, NO_ID);
        }
        end = MAXIMUM(end, free_at + 20);
    }
    scene_cut(scene, 0, end);
    // These spans end off the CPU, so nothing shows where; samples take the ids at their word.
    struct timeline *timeline = scene->profile->timelines.items;
    for (size_t index = 0; index < timeline->events.count; index++) {
        const struct scheduler_event *event = &timeline->events.items[index];
        if (event->kind == EVENT_BLOCK) {
            ARRAY_PUSH(timeline->samples, (struct sample){.time = event->time - MILLISECOND,
                                                          .period = 5 * MILLISECOND,
                                                          .thread = event->thread});
        }
    }
    timeline->events.count = 0;
    assert_true(scene_model(scene)->discipline.loops);
}

static void time_that_the_cgroup_did_not_count_is_not_work(void **state)
{
    struct scene *scene = *state;
    uint32_t thread = scene_thread(scene, SCENE_PID, "worker");
    for (int start = 0; start < 10000; start += 50) {
        scene_run(scene, thread, start, start + 20, NO_ID);
        scene_request(scene, "GET /a", start, start, start + 20, SCENE_PID);
    }
    for (int64_t second = 0; second <= 10; second++) {
        ARRAY_PUSH(scene->timeline.readings,
                   (struct cpu_reading){.time = scene_time(1000.0 * (double)second),
                                        .quota = 150 * MILLISECOND,
                                        .period = QUOTA_PERIOD,
                                        .usage = second * 300 * MILLISECOND});
    }
    scene_cut(scene, 0, 10000);
    const struct forecast *forecast = scene_forecast(scene);
    assert_near(forecast->recorded.cores, 1.5, 0);
    assert_near(forecast->recorded.endpoints.items[0].cpu_ms, 15, 0.2);
    assert_true(scene_warns(scene, "hypervisor"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_pool_is_found_from_the_runtimes_own_thread_ids),
        SCENE_TEST(a_pools_idle_workers_count_by_their_name),
        SCENE_TEST(the_recorders_part_of_a_front_threads_time_is_left_out),
        SCENE_TEST(unsampled_requests_are_filled_in),
        SCENE_TEST(the_wait_before_a_server_span_is_estimated),
        SCENE_TEST(requests_that_come_together_wait_for_each_other),
        SCENE_TEST(a_clump_queues_for_a_pool),
        SCENE_TEST(bursts_are_not_taken_for_clumps),
        SCENE_TEST(a_short_burst_may_pass_for_a_clump_but_the_interval_holds),
        SCENE_TEST(a_long_burst_is_not_taken_to_come_at_once),
        SCENE_TEST(a_service_that_never_rests_hides_its_queue),
        SCENE_TEST(a_mutex_is_found_and_placed),
        SCENE_TEST(event_loops_keep_their_own_queues),
        SCENE_TEST(time_that_the_cgroup_did_not_count_is_not_work),
        SCENE_TEST(fan_out_takes_longer_on_one_core),
        SCENE_TEST(a_pause_grows_on_one_core),
        SCENE_TEST(a_recorded_quotas_throttles_are_taken_out),
        SCENE_TEST(a_compilers_warm_up_counts_only_after_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
