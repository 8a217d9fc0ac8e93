// The forecast's two tables. Release each with table_free().
#pragma once

#include "report/forecast/view.h"
#include "report/text/table.h"

// Today, then up to `most` sizes, largest first. The advised size and the next one down stay.
struct table sizes_table(const struct view *view, size_t most);

// Up to `most` endpoints, today against the featured size. A `wide` one holds each to its goal.
struct table endpoints_table(const struct view *view, size_t most, bool wide);
