#include "store/common/limits.h"

#include "store/common/times.h"

void limits_fill_retention(int64_t *retention, int64_t *timeline_retention)
{
    if (*retention <= 0) {
        *retention = MAXIMUM(DEFAULT_RETENTION_DAYS * DAY, *timeline_retention);
    }
    if (*timeline_retention <= 0) {
        *timeline_retention = DEFAULT_TIMELINE_RETENTION_DAYS * DAY;
    }
    *timeline_retention = MINIMUM(*timeline_retention, *retention);
}

void limits_fill_series(size_t *series_limit)
{
    *series_limit = *series_limit > 0 ? *series_limit : DEFAULT_SERIES_LIMIT;
}

bool limits_refuse_series(size_t series_limit, struct error *error)
{
    error_set(error,
              "Leave out labels whose values keep changing, or raise the server's --series-limit.",
              "the store has reached its limit of %zu series", series_limit);
    return error_mark(error, ERROR_TOO_LARGE);
}

bool limits_refuse_shape(struct error *error)
{
    error_set(error, "Give each host and each kind of profile a label of its own.",
              "one series has more than %d combinations of host and types", SHAPE_LIMIT);
    return error_mark(error, ERROR_TOO_LARGE);
}
