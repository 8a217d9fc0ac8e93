// Matrix multiply at N = 1000, on a machine of round figures.
#include "../base/fixture.h"
#include "expect/tuning/gaps.h"
#include <math.h>

#define FLOPS 2e9

static const struct machine machine = {
    .cpus = 4,
    .clock_ghz = 2.5,
    .peaks = {{"scalar", 64, true, 10, 10},
              {"sse2", 128, false, 20, 40},
              {"avx2", 256, true, 40, 80}},
    .peak_count = 3,
    .levels = {{.bandwidth_gb_s = 160}, {.bandwidth_gb_s = 80}, {.bandwidth_gb_s = 16}},
    .level_count = 3,
    .steps = {{1, 40, {160, 80, 16}}, {4, 160, {640, 320, 16}}},
    .step_count = 2,
};

static const struct optimum multiply = {
    .function = "matmul",
    .flops = FLOPS,
    .order = "i, k, j",
    .interchange = true,
    .levels = {{"L1", 64, false, 125e6, 7e6, 36}, {"L2", 64, false, 125e6, 2e6, 144}},
    .level_count = 2,
};

static struct measurement run_of(double seconds, double misses, enum width width,
                                 double instructions_per_flop)
{
    struct measurement measurement = {
        .timing = {.is_apart = true,
                   .seconds = seconds,
                   .cpu_seconds = seconds,
                   .os_time = {PROVENANCE_MEASURED, 0},
                   .threads = 1},
        .counts_are_apart = true,
        .instructions = {PROVENANCE_SIMULATED, instructions_per_flop * FLOPS},
        .misses = {{PROVENANCE_SIMULATED, misses}, {PROVENANCE_SIMULATED, misses}},
        .flops = {PROVENANCE_SIMULATED, FLOPS},
        .calls = 1,
    };
    measurement.flops_by_width[width] = FLOPS;
    return measurement;
}

static struct gaps gaps_of(const struct optimum *optimum, struct measurement measurement)
{
    struct gaps gaps;
    note_list warnings = {0};
    gaps_assess(optimum, &machine, &measurement, 0, &gaps, &warnings);
    notes_free(&warnings);
    return gaps;
}

static void test_each_version_gets_its_step(void **state)
{
    (void)state;
    struct gaps gaps = gaps_of(&multiply, run_of(5, 1e9, WIDTH_SCALAR, 4));
    assert_int_equal(gaps.step, STEP_INTERCHANGE);
    assert_int_equal(gaps.largest, DOMAIN_MEMORY);
    assert_float_equal(gaps.seconds.expected, 0.05, 1e-6);
    assert_float_equal(gaps.factors[DOMAIN_MEMORY], 80, 1e-3);

    gaps = gaps_of(&multiply, run_of(1, 125e6, WIDTH_SCALAR, 4));
    assert_int_equal(gaps.step, STEP_TILE);
    assert_int_equal(gaps.step_level, 1);
    assert_float_equal(gaps.levels[1].intensity.value, 0.25, 1e-6);

    assert_int_equal(gaps_of(&multiply, run_of(1, 7e6, WIDTH_SCALAR, 4)).step, STEP_VECTORISE);
    assert_int_equal(gaps_of(&multiply, run_of(0.3, 7e6, WIDTH_256, 1)).step, STEP_UNROLL);
    struct measurement tuned = run_of(0.06, 7e6, WIDTH_256, 0.25);
    assert_int_equal(gaps_of(&multiply, tuned).step, STEP_PARALLELISE);
    tuned.timing.threads = 4;
    tuned.timing.seconds /= 4;
    gaps = gaps_of(&multiply, tuned);
    assert_int_equal(gaps.step, STEP_STOP);
    assert_int_equal(gaps.largest, DOMAIN_COUNT);

    tuned.timing.seconds *= 2;
    assert_int_equal(gaps_of(&multiply, tuned).step, STEP_PARALLELISE);
    tuned.timing.is_disturbed = true;
    assert_int_equal(gaps_of(&multiply, tuned).step, STEP_UNKNOWN);
}

static void test_a_stream_from_memory_needs_neither_vectors_nor_threads(void **state)
{
    (void)state;
    const struct optimum triad = {
        .flops = FLOPS,
        .levels = {{"L1", 64, false, 375e6, 375e6, 0}, {"L2", 64, false, 375e6, 375e6, 0}},
        .level_count = 2,
    };
    struct gaps gaps = gaps_of(&triad, run_of(1.7, 375e6, WIDTH_SCALAR, 4));
    assert_float_equal(gaps.seconds.expected, 1.5, 1e-6);
    assert_int_equal(gaps.step, STEP_STOP);
    assert_int_equal(gaps_of(&triad, run_of(9, 2e9, WIDTH_SCALAR, 4)).step, STEP_PAD);
}

static void test_time_in_the_os_counts_once_it_leads(void **state)
{
    (void)state;
    struct measurement measurement = run_of(1, 7e6, WIDTH_256, 0.25);
    measurement.timing.os_time.value = 0.9;
    assert_int_equal(gaps_of(&multiply, measurement).step, STEP_CUT_OS_TIME);
    measurement.misses[1].value = 1e9;
    assert_int_equal(gaps_of(&multiply, measurement).step, STEP_INTERCHANGE);
}

static void test_figures_are_for_one_call_of_the_same_work(void **state)
{
    (void)state;
    struct measurement measurement = run_of(8, 8 * 125e6, WIDTH_SCALAR, 8 * 4);
    measurement.flops.value = measurement.flops_by_width[WIDTH_SCALAR] = 8 * FLOPS;
    for (int calls = 0; calls <= 8; calls += 8) {
        measurement.calls = calls;
        struct gaps gaps = gaps_of(&multiply, measurement);
        assert_float_equal(gaps.gflops.value, 2, 1e-6);
        assert_float_equal(gaps.instructions_per_flop.value, 4, 1e-6);
        assert_int_equal(gaps.step, STEP_TILE);
    }
    measurement.calls = 1; // so it was built with twice the N
    struct gaps gaps = gaps_of(&multiply, measurement);
    assert_true(gaps.is_other_work && isnan(gaps.gflops.value));
    assert_int_equal(gaps.step, STEP_UNKNOWN);
    assert_int_equal(gaps.largest, DOMAIN_COUNT);
}

static void test_time_alone_gives_no_guess(void **state)
{
    (void)state;
    struct measurement measurement = {.timing = run_of(1, 0, WIDTH_SCALAR, 0).timing};
    assert_int_equal(gaps_of(&multiply, measurement).step, STEP_UNKNOWN);
    measurement.timing.cpu_seconds = 0.001; // it slept
    assert_true(gaps_of(&multiply, measurement).is_other_work);
}

static void test_a_kernel_that_is_nearly_all_of_its_command_needs_no_symbols(void **state)
{
    (void)state;
    struct optimum optimum = multiply;
    optimum.accesses = 2 * FLOPS;
    optimum.elements = 3e6;
    struct measurement whole = run_of(5, 1e9, WIDTH_SCALAR, 4);
    whole.counts_are_apart = whole.timing.is_apart = false;
    assert_int_equal(gaps_of(&optimum, whole).step, STEP_INTERCHANGE);

    struct measurement busy = whole;
    busy.instructions.value *= 10;
    assert_int_equal(gaps_of(&optimum, busy).step, STEP_UNKNOWN);
    optimum.elements = FLOPS; // the set-up would be as much work
    assert_int_equal(gaps_of(&optimum, whole).step, STEP_UNKNOWN);
}

static void test_cores_are_not_the_largest_gap_while_one_has_more_to_gain(void **state)
{
    (void)state;
    struct gaps gaps = gaps_of(&multiply, run_of(1, 25e6, WIDTH_256, 0.25));
    assert_true(gaps.factors[DOMAIN_MULTICORE] > gaps.factors[DOMAIN_MEMORY]);
    assert_int_equal(gaps.largest, DOMAIN_MEMORY);
    assert_int_equal(gaps_of(&multiply, run_of(0.1, 25e6, WIDTH_256, 0.25)).largest,
                     DOMAIN_MULTICORE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_version_gets_its_step),
        cmocka_unit_test(test_a_stream_from_memory_needs_neither_vectors_nor_threads),
        cmocka_unit_test(test_time_in_the_os_counts_once_it_leads),
        cmocka_unit_test(test_figures_are_for_one_call_of_the_same_work),
        cmocka_unit_test(test_time_alone_gives_no_guess),
        cmocka_unit_test(test_a_kernel_that_is_nearly_all_of_its_command_needs_no_symbols),
        cmocka_unit_test(test_cores_are_not_the_largest_gap_while_one_has_more_to_gain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
