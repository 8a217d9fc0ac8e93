#include "report/profiles/range_json.h"

#include <math.h>

#include "report/document.h"

void range_set(json_t *object, struct interval range)
{
    document_set(object, "from_ms", json_integer(range.start / MILLISECOND));
    document_set(object, "to_ms",
                 json_integer(range.end / MILLISECOND + (range.end % MILLISECOND > 0)));
}

void range_set_steps(json_t *object, const struct steps *steps)
{
    range_set(object, steps->range);
    document_set(object, "step_seconds", json_integer(steps->step / SECOND));
    json_t *times = document_add_array(object, "times_ms");
    for (size_t index = 0; index < steps->count; index++) {
        int64_t start = step_floor(steps_interval(steps, index).start, steps->step);
        json_array_append_new(times, json_integer(start / MILLISECOND));
    }
}

json_t *range_number(double value)
{
    if (!isfinite(value)) {
        return json_null();
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.9g", value);
    return json_real(strtod(digits, NULL));
}
