// Simulated hours, a second at a time, with windows chosen as the agent chooses them.
#include "../base/fixture.h"

#include "agent/budget.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/units.h"

#define CORES 0.02
#define WINDOW 10
#define SERVICES 2
#define HOUR_SECONDS 3600

struct host {
    struct budget budget;
    struct claim claims[SERVICES];
    double load[SERVICES];
    double throttling[SERVICES];
    double sampling; // in cores
    double switches; // a second
    double switch_cost;
    int age; // of the piece
    bool in_window;
    double cost; // both in seconds
    int in_windows;
};

static struct host host_new(double switches)
{
    struct host host = {.sampling = 0.005, .switches = switches, .switch_cost = 5e-6};
    budget_init(&host.budget, CORES, WINDOW * SECOND);
    return host;
}

static bool claim_is_granted(struct host *host)
{
    struct claim *best = NULL;
    for (size_t index = 0; index < SERVICES; index++) {
        best = claim_beats(&host->claims[index], best) ? &host->claims[index] : best;
    }
    return best != NULL && budget_grant_claim(&host->budget, best);
}

static void host_run(struct host *host, int seconds)
{
    for (int second = 0; second < seconds; second++) {
        double cost = host->sampling + host->in_window * host->switches * host->switch_cost;
        struct spending spending = {SECOND, (int64_t)(cost * SECOND), (uint64_t)host->switches,
                                    host->in_window};
        budget_account(&host->budget, &spending);
        host->cost += cost;
        host->in_windows += host->in_window;
        for (size_t index = 0; index < SERVICES; index++) {
            claim_observe(&host->claims[index], SECOND, host->load[index], host->throttling[index],
                          host->in_window);
        }
        bool before = host->in_window;
        if (++host->age >= WINDOW) {
            host->in_window = budget_grant_routine(&host->budget) || claim_is_granted(host);
        } else {
            host->in_window =
                before ? !budget_is_spent(&host->budget, SECOND) : claim_is_granted(host);
        }
        host->age = host->in_window != before ? 0 : host->age % WINDOW;
    }
}

static void cheap_windows_never_close(void **state)
{
    (void)state;
    struct host host = host_new(500);
    host_run(&host, HOUR_SECONDS);
    assert_int_equal(host.in_windows, HOUR_SECONDS - WINDOW);
}

static void no_window_opens_while_sampling_takes_all(void **state)
{
    (void)state;
    struct host host = host_new(500);
    host.sampling = 2 * CORES;
    host.throttling[0] = 1;
    host_run(&host, 60);
    int at_first = host.in_windows;
    host_run(&host, HOUR_SECONDS);
    assert_int_equal(host.in_windows, at_first);
}

// The first funds are half a minute's worth, and the dearest second here costs as much again.
static void the_budget_holds_and_is_used_whatever_the_load(void **state)
{
    (void)state;
    struct random random = {1};
    for (int trial = 0; trial < 20; trial++) {
        struct host host = host_new(0);
        host.switch_cost = 1e-6 + 5e-6 * random_unit(&random);
        int elapsed = 0;
        while (elapsed < 2 * HOUR_SECONDS) {
            host.switches = 20000 + 80000 * random_unit(&random);
            host.load[random_below(&random, SERVICES)] = 4 * random_unit(&random);
            host.throttling[0] = random_below(&random, 4) == 0;
            int seconds = 1 + (int)random_below(&random, 60);
            host_run(&host, seconds);
            elapsed += seconds;
            assert_true(host.cost <= CORES * (elapsed + 60));
        }
        assert_true(host.cost > 0.9 * CORES * elapsed);
    }
}

// Routine windows cover a tenth of the time here.
static void a_burst_is_seen_beside_a_service_that_always_claims(void **state)
{
    (void)state;
    for (int phase = 0; phase < 20; phase++) {
        struct host host = host_new(30000);
        for (int second = 0; second < HOUR_SECONDS + 7 * phase; second++) {
            host.throttling[0] = 1;
            host.claims[0].seen_throttling = 0;
            host_run(&host, 1);
        }
        assert_in_range(host.in_windows, HOUR_SECONDS / 20, HOUR_SECONDS / 8);
        host.load[1] = 2;
        host_run(&host, 5);
        assert_true(host.claims[1].seen_load > 1);
    }
}

static void a_steady_service_stops_claiming(void **state)
{
    (void)state;
    struct claim claim = {0};
    claim_observe(&claim, 10 * SECOND, 1, 0, false);
    assert_true(claim_beats(&claim, NULL));
    claim_observe(&claim, 10 * SECOND, 1, 0, true);
    claim_observe(&claim, 60 * SECOND, 1.1, 0, false);
    assert_false(claim_beats(&claim, NULL));
    claim_observe(&claim, SECOND, 1.1, 0.3, false);
    assert_true(claim_beats(&claim, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cheap_windows_never_close),
        cmocka_unit_test(no_window_opens_while_sampling_takes_all),
        cmocka_unit_test(the_budget_holds_and_is_used_whatever_the_load),
        cmocka_unit_test(a_burst_is_seen_beside_a_service_that_always_claims),
        cmocka_unit_test(a_steady_service_stops_claiming),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
