// The GC's part in throttling, on timelines where it is known.
#include "../base/fixture.h"
#include "base/units.h"
#include "forecast/gc_timing.h"
#include <math.h>

#define PERIOD (100 * MILLISECOND)
#define PERIODS 40

static void add_run(struct timeline *timeline, uint32_t thread, int64_t start, int64_t length,
                    bool has_events)
{
    for (int64_t done = MILLISECOND; done <= length; done += MILLISECOND) {
        ARRAY_PUSH(timeline->samples,
                   (struct sample){.time = start + done, .period = MILLISECOND, .thread = thread});
    }
    if (has_events) {
        ARRAY_PUSH(timeline->events,
                   (struct scheduler_event){start, thread, NO_ID, EVENT_SWITCH_IN});
        ARRAY_PUSH(timeline->events,
                   (struct scheduler_event){start + length, thread, NO_ID, EVENT_BLOCK});
    }
}

// Under half a core, of each ten periods three are throttled by 40 ms of GC and 10 ms of work, one
// is throttled by work alone, and six have 20 ms of work.
static struct gc_account account_for(int64_t phase, bool has_events, bool has_counters)
{
    struct profile *profile = profile_new();
    struct timeline timeline = {0};
    const char *const names[] = {"worker", ".NET Server GC"};
    for (int32_t index = 0; index < 2; index++) {
        uint32_t name = dictionary_add_text(&profile->dictionary, names[index]);
        ARRAY_PUSH(timeline.threads, (struct thread){.pid = 7, .tid = 7 + index, .name = name});
    }
    for (int64_t index = 0; index < PERIODS; index++) {
        int64_t start = phase + index * PERIOD;
        int64_t gc = index % 10 < 3 ? 40 * MILLISECOND : 0;
        if (gc > 0) {
            add_run(&timeline, 1, start, gc, has_events);
        }
        add_run(&timeline, 0, start + gc, (index % 10 < 4 ? 50 : 20) * MILLISECOND - gc,
                has_events);
    }
    for (int64_t second = 0; has_counters && second <= PERIODS / 10; second++) {
        ARRAY_PUSH(timeline.readings, (struct cpu_reading){
                                          .time = phase + second * SECOND + 2 * MILLISECOND,
                                          .quota = PERIOD / 2,
                                          .period = PERIOD,
                                          .usage = second * 320 * MILLISECOND,
                                          .periods = second * 10,
                                          .throttled_periods = second * 4,
                                      });
    }
    ARRAY_PUSH(timeline.recorded,
               (struct interval){phase, phase + PERIODS * PERIOD + 2 * MILLISECOND});
    ARRAY_PUSH(profile->timelines, timeline);
    struct gc_account account = {.file = "made up"};
    ARRAY_PUSH(account.processes,
               (struct gc_process){.pid = 7, .sign.kind = RUNTIME_DOTNET, .basis = GC_SAMPLED});
    gc_timing_add(&account, profile, has_counters ? 0 : 0.5, &profile->warnings);
    assert_int_equal(profile->warnings.count, 0);
    profile_free(profile);
    return account;
}

static void assert_share(struct gc_split split, double expected)
{
    assert_true(fabs(gc_split_bound(split, 0).share - expected) < 0.02);
}

static void throttled_periods_are_found_at_any_phase(void **state)
{
    (void)state;
    for (int round = 0; round < 20; round++) {
        bool has_events = round % 2;
        bool has_counters = round / 2 % 2;
        struct gc_account account =
            account_for(SECOND + round * (4700 * MICROSECOND), has_events, has_counters);
        const struct gc_process *process = account.processes.items;
        assert_int_equal(process->basis, has_events ? GC_MEASURED : GC_SAMPLED);
        if (has_events) {
            assert_share(process->split, 120.0 / 320);
        }
        assert_int_equal(account.throttlings.count, 1);
        const struct gc_throttling *throttling = account.throttlings.items;
        assert_int_equal(throttling->is_counted, has_counters);
        assert_int_equal(throttling->throttled, 16);
        assert_share(throttling->periods_hit, 0.75);
        assert_share(throttling->in_throttled, 120.0 / 200);
        assert_share(throttling->in_others, 0);
        gc_account_free(&account);
    }
}

static void what_is_unclear_gives_bounds_and_no_share(void **state)
{
    (void)state;
    struct gc_bounds bounds = gc_split_bound((struct gc_split){100, 5, 25}, 0);
    assert_true(isnan(bounds.share) && bounds.low == 0.05 && bounds.high == 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(throttled_periods_are_found_at_any_phase),
        cmocka_unit_test(what_is_unclear_gives_bounds_and_no_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
