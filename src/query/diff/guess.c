#include "query/diff/guess.h"

#include "base/units.h"

// Times that were measured share a smaller divisor by chance.
#define SHORTEST_PERIOD (10 * MICROSECOND)

// Few profilers sample more slowly, so a multiple of this comes from round counts.
#define USUAL_PERIOD (10 * MILLISECOND)

struct sample_source guess_types(const struct sample_source *source,
                                 struct value_type types[GUESSED_TYPES])
{
    struct sample_source guessed = *source;
    if (source->type_count != 1 || strcmp(source->types[0].name, WEIGHT_TYPE) != 0) {
        return guessed;
    }
    const char *unit = source->types[0].unit;
    types[0] = source->types[0];
    guessed.types = types;
    if (unit_nanoseconds(unit) > 0) {
        types[guessed.type_count++] = (struct value_type){"cpu", unit};
        types[guessed.type_count++] = (struct value_type){"wall", unit};
    } else if (strcmp(unit, "none") == 0) {
        types[guessed.type_count++] = (struct value_type){"samples", "count"};
    }
    return guessed;
}

// 0 if a value is negative.
static int64_t values_divisor(const struct stack_sums *sums)
{
    int64_t divisor = 0;
    ARRAY_EACH (sum, sums->stacks) {
        if (sum->value < 0) {
            return 0;
        }
        for (int64_t other = sum->value; other != 0;) {
            int64_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    }
    return divisor;
}

// The true period divides the one found, so the counts are never too high.
int64_t guess_counts(struct stack_sums *sums)
{
    int64_t unit = unit_nanoseconds(sums->unit);
    int64_t step = values_divisor(sums);
    int64_t period = 0;
    if (step <= 1 || __builtin_mul_overflow(step, unit, &period) || period < SHORTEST_PERIOD) {
        return 0;
    }
    if (period % USUAL_PERIOD == 0 && USUAL_PERIOD % unit == 0) {
        period = USUAL_PERIOD;
        step = period / unit;
    }
    ARRAY_EACH (sum, sums->stacks) {
        sum->count = (uint64_t)(sum->value / step);
    }
    sums->count = (uint64_t)(sums->total / step);
    return period;
}
