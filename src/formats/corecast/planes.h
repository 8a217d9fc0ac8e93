// Varints in planes: every value's first byte, then the second of those that have one, and so on.
// That parts a number's noise from its steady part, and each plane gets an entropy code of its own.
#pragma once

#include "base/cursor.h"
#include "formats/corecast/envelope.h"

// It uses up the values.
void planes_write(struct body *body, uint64_t *values, size_t rows);
void planes_read(struct cursor *cursor, uint64_t *values, size_t rows);

// Steps of 0, -1, 1, -2 are 0, 1, 2, 3.
static inline uint64_t zigzag(uint64_t step)
{
    return step << 1 ^ -(step >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

// Each value becomes the zigzag step from the one before, or from 0, and back. Sums wrap, so that
// any values survive.
void steps_take(uint64_t *values, size_t rows);
void steps_undo(uint64_t *values, size_t rows);
