#include "range/steps.h"

int64_t step_round_up(int64_t length)
{
    static const int64_t steps[] = {
        10 * SECOND, 30 * SECOND, MINUTE,   2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 20 * MINUTE,
        30 * MINUTE, HOUR,        2 * HOUR, 4 * HOUR,   8 * HOUR,   12 * HOUR,
    };
    for (size_t index = 0; index < COUNT_OF(steps); index++) {
        if (steps[index] >= length) {
            return steps[index];
        }
    }
    int64_t step = DAY;
    while (step < length && step <= INT64_MAX / 2) {
        step *= 2;
    }
    return step;
}

int64_t step_floor(int64_t time, int64_t step)
{
    return time - time % step;
}

bool steps_make(struct steps *steps, struct interval range, int64_t step, size_t limit,
                struct error *error)
{
    *steps = (struct steps){range, step, (size_t)((range.end - 1) / step - range.start / step + 1)};
    if (steps->count <= limit) {
        return true;
    }
    error_set(error, "Give a longer step, or a shorter range.",
              "the range has %zu steps, and the limit is %zu", steps->count, limit);
    return error_mark(error, ERROR_TOO_LARGE);
}

struct interval steps_interval(const struct steps *steps, size_t index)
{
    int64_t start = step_floor(steps->range.start, steps->step) + (int64_t)index * steps->step;
    return (struct interval){MAXIMUM(start, steps->range.start),
                             start + MINIMUM(steps->step, steps->range.end - start)};
}

size_t steps_index(const struct steps *steps, int64_t time)
{
    int64_t index = time / steps->step - steps->range.start / steps->step;
    return (size_t)CLAMP(index, 0, (int64_t)steps->count - 1);
}
