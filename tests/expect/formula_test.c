// Random formulas over two indices, held against C's own arithmetic at every point.
#include "../base/fixture.h"
#include "base/random.h"
#include "expect/formula.h"

#define SIDE 7
#define LOWEST (-3)
#define TERMS 12

struct term {
    formula_id id;
    int64_t values[SIDE][SIDE];
};

static int64_t apply(enum formula_kind kind, int64_t a, int64_t b, int64_t c)
{
    switch (kind) {
    case FORMULA_ADD:
        return a + b;
    case FORMULA_SUBTRACT:
        return a - b;
    case FORMULA_MULTIPLY:
        return a * b;
    case FORMULA_DIVIDE:
        return a / b;
    case FORMULA_REMAINDER:
        return a % b;
    case FORMULA_LESS:
        return a < b;
    case FORMULA_EQUAL:
        return a == b;
    case FORMULA_AND:
        return a && b;
    case FORMULA_MINIMUM:
        return MINIMUM(a, b);
    case FORMULA_MAXIMUM:
        return MAXIMUM(a, b);
    default:
        return a ? b : c;
    }
}

// False where C would divide by 0, or a value grows large.
static bool term_draw(formula_pool *pool, struct term *terms, size_t count, struct random *random)
{
    enum formula_kind kind = FORMULA_ADD + random_below(random, FORMULA_CHOICE - FORMULA_ADD + 1);
    const struct term *a = &terms[random_below(random, count)];
    const struct term *b = &terms[random_below(random, count)];
    const struct term *c = &terms[random_below(random, count)];
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            if (b->values[i][j] == 0 && (kind == FORMULA_DIVIDE || kind == FORMULA_REMAINDER)) {
                return false;
            }
            terms[count].values[i][j] =
                apply(kind, a->values[i][j], b->values[i][j], c->values[i][j]);
            if (llabs(terms[count].values[i][j]) > INT32_MAX) {
                return false;
            }
        }
    }
    terms[count].id = kind == FORMULA_CHOICE ? formula_choice(pool, a->id, b->id, c->id)
                                             : formula_make(pool, kind, a->id, b->id);
    return terms[count].id != FORMULA_NONE;
}

static void term_check(const formula_pool *pool, const struct term *term)
{
    struct bounds all = {LOWEST, LOWEST + SIDE - 1};
    struct bounds range = formula_bounds(pool, term->id, (struct bounds[]){all, all});
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            struct bounds point[] = {{LOWEST + i, LOWEST + i}, {LOWEST + j, LOWEST + j}};
            struct bounds exact = formula_bounds(pool, term->id, point);
            double value = (double)term->values[i][j];
            assert_true(exact.low == value && exact.high == value);
            assert_true(range.low <= value && value <= range.high);
        }
    }
}

static void bounds_are_exact_at_a_point_and_enclose_a_range(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct random random = {seed};
        formula_pool pool = {0};
        int64_t constant = (int64_t)random_below(&random, 9) - 4;
        struct term terms[TERMS] = {{.id = formula_leaf(&pool, FORMULA_INDEX, 0)},
                                    {.id = formula_leaf(&pool, FORMULA_INDEX, 1)},
                                    {.id = formula_constant(&pool, (double)constant)}};
        for (int i = 0; i < SIDE; i++) {
            for (int j = 0; j < SIDE; j++) {
                terms[0].values[i][j] = LOWEST + i;
                terms[1].values[i][j] = LOWEST + j;
                terms[2].values[i][j] = constant;
            }
        }
        for (size_t count = 3; count < TERMS;) {
            if (term_draw(&pool, terms, count, &random)) {
                term_check(&pool, &terms[count++]);
            }
        }
        ARRAY_FREE(pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_are_exact_at_a_point_and_enclose_a_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
