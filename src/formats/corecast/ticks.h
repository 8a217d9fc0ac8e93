// The times of samples that timers of one period took. Each CPU has a timer with a phase of its
// own, so a time is told by its timer, the ticks that were passed over, and how far off the tick it
// is. Any values survive, whether or not they are such times.
#pragma once

#include "formats/corecast/planes.h"

// Whether the coding can have this period, in nanoseconds.
bool ticks_suit(uint64_t period);

// The period must suit. It uses up the times.
void ticks_write(struct body *body, uint64_t period, uint64_t *times, size_t rows);
void ticks_read(struct cursor *cursor, uint64_t *times, size_t rows);
