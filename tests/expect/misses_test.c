// Random nests, held against running them through a cache that drops its oldest line.
#include <math.h>

#include "../base/fixture.h"
#include "base/random.h"
#include "expect/misses/misses.h"

#define LOOPS 3
#define ARRAYS 3
#define PITCH 64 // elements in a row
#define LINE_BYTES 64
#define LINES_PER_ARRAY (PITCH * PITCH * 8 / LINE_BYTES)

// Each array is indexed by two of the loops. The innermost loop may stop at the outermost's index.
static struct nest nest_draw(struct random *random)
{
    struct nest nest = {0};
    formula_pool *pool = &nest.formulas;
    size_t end = 1 + LOOPS + ARRAYS;
    ARRAY_PUSH(nest.nodes,
               (struct nest_node){NODE_GUARD, .end = end, .condition = formula_constant(pool, 1)});
    for (int depth = 0; depth < LOOPS; depth++) {
        formula_id high = formula_constant(pool, 23 + 8 * (double)random_below(random, 4));
        if (depth == LOOPS - 1 && random_below(random, 3) == 0) {
            high = formula_leaf(pool, FORMULA_INDEX, 0);
        }
        ARRAY_PUSH(nest.nodes,
                   (struct nest_node){NODE_LOOP, (size_t)depth, end, depth,
                                      .loop = {"", formula_constant(pool, 0), high, 1, false}});
    }
    for (size_t array = 0; array < ARRAYS; array++) {
        size_t row = random_below(random, LOOPS);
        size_t column = (row + 1 + random_below(random, LOOPS - 1)) % LOOPS;
        formula_id address = formula_make(
            pool, FORMULA_ADD,
            formula_with(pool, FORMULA_MULTIPLY, formula_leaf(pool, FORMULA_INDEX, row), PITCH * 8),
            formula_with(pool, FORMULA_MULTIPLY, formula_leaf(pool, FORMULA_INDEX, column), 8));
        ARRAY_PUSH(nest.streams, (struct nest_stream){"a"});
        ARRAY_PUSH(nest.nodes, (struct nest_node){NODE_ACCESS, LOOPS, nest.nodes.count + 1, LOOPS,
                                                  .access = {array, 8, false, .address = address}});
    }
    assert_null(nest_finish(&nest));
    return nest;
}

struct simulation {
    size_t lines[ARRAYS * LINES_PER_ARRAY]; // the most recent first
    size_t count;
    size_t capacity;
    double misses;
    double iterations;
};

static void line_touch(struct simulation *simulation, size_t line)
{
    size_t place = 0;
    while (place < simulation->count && simulation->lines[place] != line) {
        place++;
    }
    if (place == simulation->count) {
        simulation->misses++;
        simulation->count = MINIMUM(simulation->count + 1, simulation->capacity);
        place = simulation->count - 1;
    }
    memmove(simulation->lines + 1, simulation->lines, place * sizeof line);
    simulation->lines[0] = line;
}

// NOLINTNEXTLINE(misc-no-recursion): three deep
static void nest_run(const struct nest *nest, int depth, struct bounds *indices,
                     struct simulation *simulation)
{
    if (depth == LOOPS) {
        simulation->iterations++;
        for (size_t array = 0; array < ARRAYS; array++) {
            formula_id address = nest->nodes.items[1 + LOOPS + array].access.address;
            size_t offset = (size_t)formula_bounds(&nest->formulas, address, indices).low;
            line_touch(simulation, array * LINES_PER_ARRAY + offset / LINE_BYTES);
        }
        return;
    }
    formula_id high = nest->nodes.items[1 + depth].loop.high;
    for (int index = 0; index <= formula_bounds(&nest->formulas, high, indices).low; index++) {
        indices[depth] = (struct bounds){index, index};
        nest_run(nest, depth + 1, indices, simulation);
    }
}

static void misses_as_written_are_those_of_running_the_nest(void **state)
{
    (void)state;
    struct random random = {7};
    const size_t capacities[] = {16, 160, 1500};
    int cases = 0;
    int close = 0;
    for (int round = 0; round < 20; round++) {
        struct nest nest = nest_draw(&random);
        for (size_t level = 0; level < COUNT_OF(capacities); level++) {
            struct simulation simulation = {.capacity = capacities[level]};
            nest_run(&nest, 0, (struct bounds[MOST_DEPTH]){0}, &simulation);
            assert_true(ARRAY_LAST(nest.nodes).runs == simulation.iterations);
            struct expect_cache cache = {capacities[level] * LINE_BYTES, LINE_BYTES, 0};
            double written = misses_as_written(&nest, &cache);
            assert_true(misses_at_best(&nest, &cache, ~(stream_set)0).total <= written * 1.001);
            cases++;
            close += fabs(written / simulation.misses - 1) < 0.1;
        }
        nest_free(&nest);
    }
    // The others have a working set near the cache's size.
    print_message("%d of %d are within a tenth\n", close, cases);
    assert_true(close >= 0.9 * cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misses_as_written_are_those_of_running_the_nest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
