// Properties of the diff, on runs of a simulated program: main calls groups, which call leaves.
#include "../base/fixture.h"

#include <math.h>

#include "base/random.h"
#include "base/units.h"
#include "query/diff/diff.h"

#define LEAVES 40
#define GROUPS 8
#define MOST_RUNS 5
#define TRIALS 200

static const enum diff_mode modes[] = {DIFF_ABSOLUTE, DIFF_RELATIVE, DIFF_RATE, DIFF_REQUEST};

static struct dictionary dictionary;
static uint32_t stacks[LEAVES];
static struct random chance;

struct program {
    size_t runs;
    double samples;
    int leaf_count;       // LEAVES if not set
    int seconds;          // 10 if not set
    double speed_noise;   // of a whole run
    double leaf_noise;    // of each leaf in it
    double growth;        // of everything
    double leaf_growth;   // of the first leaf, which has about a quarter of the time
    double sample_weight; // if set, the values are samples times this, and have no counts
};

struct pair {
    struct stack_sums runs[DIFF_SIDES][MOST_RUNS];
    struct diff_input inputs[DIFF_SIDES];
};

static uint32_t frame_of(const char *prefix, int number)
{
    char *name = memory_format("%s%d", prefix, number);
    struct frame frame = {.function = dictionary_add_text(&dictionary, name)};
    free(name);
    return dictionary_add_frame(&dictionary, &frame);
}

static int set_up(void **state)
{
    (void)state;
    dictionary_init(&dictionary);
    for (int leaf = 0; leaf < LEAVES; leaf++) {
        uint32_t frames[] = {frame_of("leaf", leaf), frame_of("group", leaf % GROUPS),
                             frame_of("main", 0)};
        stacks[leaf] = dictionary_add_stack(&dictionary, frames, COUNT_OF(frames));
    }
    chance.state = 4;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    dictionary_free(&dictionary);
    return 0;
}

static double draw_normal(void)
{
    double radius = sqrt(-2 * log(random_unit(&chance)));
    return radius * cos(2 * M_PI * random_unit(&chance));
}

static int64_t draw_poisson(double mean)
{
    if (mean > 100) {
        return llround(mean + sqrt(mean) * draw_normal());
    }
    int64_t count = 0;
    double time = -log(random_unit(&chance));
    for (; time < mean; count++) {
        time -= log(random_unit(&chance));
    }
    return count;
}

static struct stack_sums run_simulate(const struct program *program)
{
    struct stack_sums sums = {.type = memory_format("samples"),
                              .unit = memory_format("count"),
                              .length = MAXIMUM(program->seconds, 10) * SECOND,
                              .requests = 700};
    double samples =
        program->samples * (1 + program->growth) * exp(program->speed_noise * draw_normal());
    for (int leaf = 0; leaf < (program->leaf_count > 0 ? program->leaf_count : LEAVES); leaf++) {
        double mean = samples / 4.28 / (leaf + 1) * exp(program->leaf_noise * draw_normal());
        int64_t count = draw_poisson(mean * (leaf == 0 ? 1 + program->leaf_growth : 1));
        struct stack_sum sum = {stacks[leaf], count, count};
        if (program->sample_weight > 0) {
            sum = (struct stack_sum){stacks[leaf], count * (int64_t)program->sample_weight, 0};
        }
        if (count > 0) {
            ARRAY_PUSH(sums.stacks, sum);
            sums.total += sum.value;
            sums.count += sum.count;
        }
    }
    return sums;
}

// BASE is the program without its growth.
static void pair_simulate(struct pair *pair, struct program program)
{
    for (int side = DIFF_NEW; side >= DIFF_BASE; side--) {
        for (size_t run = 0; run < program.runs; run++) {
            pair->runs[side][run] = run_simulate(&program);
        }
        pair->inputs[side] =
            (struct diff_input){.profiles = pair->runs[side], .count = program.runs};
        program.growth = 0;
        program.leaf_growth = 0;
    }
}

static void pair_free(struct pair *pair)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        for (size_t run = 0; run < pair->inputs[side].count; run++) {
            stack_sums_free(&pair->runs[side][run]);
        }
    }
}

// With a gate at 5%, and sorted by name.
static struct diff diff_of(struct diff_input base, struct diff_input new, enum diff_mode mode)
{
    struct diff diff;
    struct error error;
    note_list warnings = {0};
    struct diff_options options = {.mode = mode,
                                   .noise = DIFF_USUAL_NOISE,
                                   .has_gate = true,
                                   .most_growth = 0.05,
                                   .least_share = DIFF_USUAL_LEAST_SHARE};
    assert_true(diff_find(&diff, (struct diff_input[]){base, new}, &options, &dictionary, &warnings,
                          &error));
    notes_free(&warnings);
    diff_sort(&diff, &(struct diff_order){.column = DIFF_BY_NAME});
    return diff;
}

static struct program program_draw(void)
{
    return (struct program){.runs = 1 + random_below(&chance, MOST_RUNS),
                            .samples = pow(10, 1.5 + 4 * random_unit(&chance)),
                            .speed_noise = 0.03,
                            .leaf_growth = random_unit(&chance)};
}

// The differences of `one`, times the factor, are those of the other, and as significant.
static void assert_alike(const struct diff *one, const struct diff *other, double factor)
{
    assert_int_equal(one->functions.count, other->functions.count);
    for (size_t row = 0; row < one->functions.count; row++) {
        for (int part = 0; part < DIFF_PARTS; part++) {
            const struct change *a = &one->functions.items[row].parts[part];
            const struct change *b = &other->functions.items[row].parts[part];
            assert_true(fabsl(a->difference * factor - b->difference) <=
                        1e-9 * (b->values[DIFF_BASE] + b->values[DIFF_NEW]));
            assert_true(fabs(a->points * copysign(1, factor) - b->points) < 1e-9);
            assert_int_equal(a->significance, b->significance);
        }
    }
}

static void swapping_the_sides_negates_every_difference(void **state)
{
    (void)state;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct pair pair;
        pair_simulate(&pair, program_draw());
        struct diff forth = diff_of(pair.inputs[0], pair.inputs[1], modes[trial % 4]);
        struct diff back = diff_of(pair.inputs[1], pair.inputs[0], modes[trial % 4]);
        assert_alike(&forth, &back, -1);
        diff_free(&back);
        diff_free(&forth);
        pair_free(&pair);
    }
}

static void a_side_does_not_differ_from_itself(void **state)
{
    (void)state;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct pair pair;
        pair_simulate(&pair, program_draw());
        struct diff diff = diff_of(pair.inputs[1], pair.inputs[1], modes[trial % 4]);
        assert_int_equal(diff.changed, 0);
        assert_int_equal(diff.gate.verdict, GATE_PASSED);
        ARRAY_EACH (function, diff.functions) {
            assert_true(function->parts[DIFF_SELF].difference == 0);
            assert_true(function->parts[DIFF_TOTAL].points == 0);
        }
        diff_free(&diff);
        pair_free(&pair);
    }
}

static void side_restate(struct pair *pair, int side, const char *unit, int64_t factor)
{
    for (size_t run = 0; run < pair->inputs[side].count; run++) {
        struct stack_sums *sums = &pair->runs[side][run];
        free(sums->unit);
        sums->unit = memory_format("%s", unit);
        sums->total *= factor;
        ARRAY_EACH (sum, sums->stacks) {
            sum->value *= factor;
        }
    }
}

static void another_unit_only_scales_the_values(void **state)
{
    (void)state;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct pair pair;
        pair_simulate(&pair, program_draw());
        struct diff counted = diff_of(pair.inputs[0], pair.inputs[1], modes[trial % 4]);
        side_restate(&pair, DIFF_BASE, "milliseconds", 1);
        side_restate(&pair, DIFF_NEW, "microseconds", 1000);
        struct diff timed = diff_of(pair.inputs[0], pair.inputs[1], modes[trial % 4]);
        assert_string_equal(timed.unit, "microseconds");
        assert_alike(&counted, &timed, 1000);
        diff_free(&timed);
        diff_free(&counted);
        pair_free(&pair);
    }
}

struct rates {
    double flagged; // anything was called significant
    double tripped;
};

static struct rates rates_of(struct program program, enum diff_mode mode)
{
    struct rates rates = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct pair pair;
        pair_simulate(&pair, program);
        struct diff diff = diff_of(pair.inputs[0], pair.inputs[1], mode);
        rates.flagged += diff.changed > 0 || diff.whole.significance == SIGNIFICANCE_CHANGE;
        rates.tripped += diff.gate.verdict == GATE_TRIPPED;
        diff_free(&diff);
        pair_free(&pair);
    }
    rates.flagged /= TRIALS;
    rates.tripped /= TRIALS;
    print_message("%s, %zu of %g: flagged %.3f, tripped %.3f\n", diff_mode_name(mode), program.runs,
                  program.samples, rates.flagged, rates.tripped);
    return rates;
}

static void unchanged_programs_seldom_raise_an_alarm(void **state)
{
    (void)state;
    const struct program programs[] = {
        {.runs = 1, .samples = 60},
        {.runs = 1, .samples = 3000, .speed_noise = 0.05, .leaf_noise = 0.02},
        {.runs = 1, .samples = 1e6, .speed_noise = 0.05, .leaf_noise = 0.02},
        // Far noisier than is assumed, which only the spread can show.
        {.runs = 3, .samples = 1e5, .speed_noise = 0.15, .leaf_noise = 0.1},
        {.runs = 5, .samples = 3000, .speed_noise = 0.15, .leaf_noise = 0.1},
        {.runs = 3, .samples = 100, .sample_weight = 524288},
    };
    for (size_t index = 0; index < 2 * COUNT_OF(programs); index++) {
        struct rates rates = rates_of(programs[index / 2], modes[index % 2]);
        assert_true(rates.tripped <= 0.05);
        assert_true(rates.flagged <= 0.08); // 5%, and the error of so few trials
    }
}

static void a_slowdown_of_a_tenth_is_caught(void **state)
{
    (void)state;
    struct program program = {.runs = 1, .samples = 2e4, .speed_noise = 0.02, .leaf_noise = 0.01};
    program.seconds = 200;
    program.leaf_growth = 0.43; // a tenth of the whole
    assert_true(rates_of(program, DIFF_RELATIVE).tripped >= 0.95);
    assert_true(rates_of(program, DIFF_ABSOLUTE).tripped >= 0.95);
    program.runs = 5;
    program.leaf_growth = 0.1;
    assert_true(rates_of(program, DIFF_RELATIVE).tripped >= 0.9);
    assert_true(rates_of(program, DIFF_ABSOLUTE).tripped >= 0.9);
    program.leaf_growth = 0;
    program.growth = 0.1;
    assert_true(rates_of(program, DIFF_REQUEST).tripped >= 0.9);
    assert_true(rates_of(program, DIFF_RELATIVE).tripped <= 0.05);
}

static void a_quiet_machine_needs_only_one_short_run(void **state)
{
    (void)state;
    struct program program = {.runs = 1, .samples = 1e5, .leaf_count = 6};
    for (size_t index = 0; index < 2; index++) {
        assert_true(rates_of(program, modes[index]).tripped <= 0.05);
    }
    program.leaf_growth = 0.1;
    assert_true(rates_of(program, DIFF_RELATIVE).tripped >= 0.95);
    assert_true(rates_of(program, DIFF_ABSOLUTE).tripped >= 0.95);
    program = (struct program){.runs = 1, .samples = 2e4, .leaf_count = 6, .growth = 0.1};
    assert_true(rates_of(program, DIFF_RATE).tripped >= 0.95);
}

static void making_one_function_faster_does_not_trip_the_gate(void **state)
{
    (void)state;
    struct program program = {.runs = 1, .samples = 1e5, .speed_noise = 0.03, .leaf_growth = -0.8};
    for (size_t index = 0; index < 2; index++) {
        struct rates rates = rates_of(program, modes[index]);
        assert_true(rates.flagged == 1);
        assert_true(rates.tripped <= 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(swapping_the_sides_negates_every_difference),
        cmocka_unit_test(a_side_does_not_differ_from_itself),
        cmocka_unit_test(another_unit_only_scales_the_values),
        cmocka_unit_test(unchanged_programs_seldom_raise_an_alarm),
        cmocka_unit_test(a_slowdown_of_a_tenth_is_caught),
        cmocka_unit_test(a_quiet_machine_needs_only_one_short_run),
        cmocka_unit_test(making_one_function_faster_does_not_trip_the_gate),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
