// Writes a made-up recording, event by event. Times are milliseconds from the scene's start.
#pragma once

#include "../base/fixture.h"
#include "base/random.h"
#include "forecast/forecast.h"
#include "forecast/instances.h"

#define SCENE_START (1700000000 * SECOND + 123457)
#define SCENE_PID 100

// Unlike cmocka's own, this keeps a double's precision.
#define assert_near(value, expected, tolerance)                                                    \
    scene_assert_near((value), (expected), (tolerance), #value, __LINE__)
void scene_assert_near(double value, double expected, double tolerance, const char *text, int line);

struct scene {
    struct profile *profile;
    struct timeline timeline; // the one being written
    struct forecast_options options;
    struct forecast *forecast;
    struct instance_set instances;
    struct error error;
    struct random random;
    int32_t pid;
};

// As a cmocka fixture: a scene of 4 CPUs.
int scene_set_up(void **state);
int scene_tear_down(void **state);
#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, scene_set_up, scene_tear_down)

int64_t scene_time(double milliseconds);
double scene_exponential(struct scene *scene, double mean);
uint32_t scene_string(struct scene *scene, const char *text);

uint32_t scene_thread(struct scene *scene, int32_t tid, const char *name);
void scene_event(struct scene *scene, double time, enum event_kind kind, uint32_t thread,
                 uint32_t other);

// The thread is switched in, and blocks at the end. `waker` may be NO_ID.
void scene_run(struct scene *scene, uint32_t thread, double start, double end, uint32_t waker);

// A sample of 10 ms. It lives until the next one is added.
struct sample *scene_sample(struct scene *scene, uint32_t thread, double time);

// A SERVER span, which lives until the next span is added. With a negative `arrival`, no caller's.
struct span *scene_request(struct scene *scene, const char *name, double arrival, double start,
                           double end, int64_t thread_id);

// One thread that serves Poisson arrivals of "GET /work" in order, each for an exponential time.
// Returns when it ends.
double scene_single_server(struct scene *scene, int requests, double mean_gap, double mean_work);

void scene_shift_spans(struct scene *scene, int64_t shift);

// Ends the timeline in hand, and begins that of another process.
void scene_cut(struct scene *scene, double start, double end);

void scene_goal(struct scene *scene, const char *text);

// Both assert success. They live until the next call, or the end of the test.
const struct forecast *scene_forecast(struct scene *scene);
const struct model *scene_model(struct scene *scene);

// Asserts failure, and returns the cause.
const char *scene_refusal(struct scene *scene);

bool scene_warns(const struct scene *scene, const char *words);
