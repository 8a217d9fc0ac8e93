// Ids of which some are far more common than others, such as samples' stacks. The distinct ones are
// listed from the most common, and a row holds its place in that list, which is mostly one byte.
#pragma once

#include "formats/corecast/planes.h"

// Whether the values are such ids: none is above the number of rows, and some take two bytes.
bool ranks_suit(const uint64_t *values, size_t rows);

// The values must suit. It uses them up.
void ranks_write(struct body *body, uint64_t *values, size_t rows);
void ranks_read(struct cursor *cursor, uint64_t *values, size_t rows);
