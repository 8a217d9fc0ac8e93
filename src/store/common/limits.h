// How long a store keeps data, and how many series it takes.
#pragma once

#include <stdint.h>

#include "base/error.h"

#define DEFAULT_RETENTION_DAYS 35
#define DEFAULT_TIMELINE_RETENTION_DAYS 8
#define DEFAULT_SERIES_LIMIT 100000
#define SHAPE_LIMIT 1024 // of one series

// Each gives its default to what is 0.
void limits_fill_retention(int64_t *retention, int64_t *timeline_retention);
void limits_fill_series(size_t *series_limit);

// These fill the error, and return false.
bool limits_refuse_series(size_t series_limit, struct error *error);
bool limits_refuse_shape(struct error *error);
